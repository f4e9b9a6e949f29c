"""The one way from a file's bytes to its document, for crawls and for every other source."""

from datetime import UTC, datetime
from typing import NamedTuple

from searchsite.extract import UnreadableError, formats
from searchsite.extract.files import EXPANSION, File, read_file
from searchsite.extract.formats import Format
from searchsite.extract.ocr import NeedsOcrError
from searchsite.extract.ocr.recognition import recognise
from searchsite.extract.sandbox.pool import within_budget
from searchsite.reasons import Reason
from searchsite.text.analysis.languages import declared_language
from searchsite.text.documents import Document
from searchsite.text.wording import counted

BYTES_FOR_A_SCAN = 5000  # what the words of a scanned page add to its file's budget


class Result(NamedTuple):
    """With a `code`, the document is only a part of the file. Store code and reason with it, but no version, so that
    the next pass reads the file again."""

    format: Format
    document: Document | None  # None if the file turns out to be of no format that is read
    code: Reason = Reason.NONE
    reason: str = ""


async def read(file: File, read_as: Format, site_language: str = "") -> Result:
    """Raises UnreadableError. Store no version then either: a scan becomes readable once Tesseract is installed."""
    try:
        result = await _read(file, read_as)
    except NeedsOcrError as needs:
        return await _read_with_ocr(file, read_as, needs, declared_language(file.language) or site_language)
    if read_as == formats.PDF and result.document and not result.document.blocks:
        raise UnreadableError("it has no text", Reason.NO_TEXT)
    return result


async def _read(file: File, read_as: Format) -> Result:
    size = len(file.body) + BYTES_FOR_A_SCAN * len(file.scans or ())
    return Result(*await within_budget(EXPANSION * size, read_file, file, read_as, datetime.now(UTC)))


async def _read_with_ocr(file: File, read_as: Format, needs: NeedsOcrError, language: str) -> Result:
    found = await recognise(file.body, read_as, needs.scanned, language)
    result = await _read(file._replace(scans=found.scans), read_as)
    if not (result.document and result.document.main_text()):
        if found.code:
            raise UnreadableError(f"it is a scan, and {found.cause}", found.code)
        raise UnreadableError("it has no text, and OCR finds none", Reason.NO_TEXT)
    if not found.code:
        return result
    unread = len(needs.scanned) - len(found.scans)
    extent = (
        f"only partly read, without {unread} of its {counted(needs.page_count, 'page')}" if unread else "poorly read"
    )
    return result._replace(code=found.code, reason=f"{extent}: {found.cause}")
