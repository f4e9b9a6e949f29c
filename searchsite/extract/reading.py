"""The one way from a file's bytes to its document, for crawls and for every other source."""

from datetime import UTC, datetime
from typing import NamedTuple

from searchsite.extract.files import EXPANSION, File, read_file
from searchsite.extract.formats import Format
from searchsite.extract.sandbox.pool import within_budget
from searchsite.reasons import Reason
from searchsite.text.documents import Document


class Result(NamedTuple):
    """With a `code`, the document is only a part of the file. Store code and reason with it, but no version, so that
    the next pass reads the file again."""

    format: Format
    document: Document | None  # None if the file turns out to be of no format that is read
    code: Reason = Reason.NONE
    reason: str = ""


async def read(file: File, read_as: Format, site_language: str = "") -> Result:
    """Raises UnreadableError. Store no version then either: a scan becomes readable once Tesseract is installed."""
    return Result(*await within_budget(EXPANSION * len(file.body), read_file, file, read_as, datetime.now(UTC)))
