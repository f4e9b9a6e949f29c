"""The crawler's released names that have no twin any more. searchsite/compat serves them."""

from crawler.extract.budget import within_budget
from crawler.extract.files import EXPANSION, pdf_text


async def read_pdf(body: bytes) -> tuple[list[str], dict[str, str]]:
    pages, metadata = await within_budget(EXPANSION * len(body), pdf_text.load, body)
    return ["\r\n".join(line.text for line in page.lines) for page in pages], metadata
