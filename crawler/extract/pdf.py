"""A PDF's text. It is read in a process of its own, so that a file that hangs or crashes the library costs one page."""

import asyncio
import json
import re
import sys
from contextlib import suppress

from crawler.extract import UnreadableError
from searchsite.config import ROOT

SECONDS_A_PDF = 60
MAX_CHARACTERS = 10_000_000


async def read_pdf(body: bytes) -> tuple[list[str], dict[str, str]]:
    """Its pages' text, and its metadata."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL,
        cwd=ROOT, start_new_session=True,
    )  # fmt: skip
    try:
        answer, _ = await asyncio.wait_for(process.communicate(body), SECONDS_A_PDF)
    except TimeoutError:
        raise UnreadableError(f"reading the PDF took more than {SECONDS_A_PDF} seconds") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise UnreadableError("the PDF is damaged or needs a password")
    pages, metadata = json.loads(answer)
    if sum(map(len, pages)) > MAX_CHARACTERS:
        raise UnreadableError(f"the PDF has more than {MAX_CHARACTERS:,} characters")
    return pages, metadata


def _print_text() -> None:
    import pypdfium2

    document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    pages, length = [], 0
    for page in document:
        # pdfium marks a hyphen that only breaks a word at a line's end.
        pages.append(re.sub("[\x02\ufffe](?:\r\n)?", "", page.get_textpage().get_text_range()))
        if (length := length + len(pages[-1])) > MAX_CHARACTERS:
            break
    json.dump([pages, document.get_metadata_dict()], sys.stdout)


if __name__ == "__main__":
    _print_text()
