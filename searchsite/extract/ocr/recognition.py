"""OCR for the scanned pages of one file: in its language, within a budget, and once for each page."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import lru_cache

from searchsite.extract import UnreadableError
from searchsite.extract.formats import Format
from searchsite.extract.ocr import Scan, tesseract
from searchsite.extract.ocr.cache import Cache, Entry
from searchsite.extract.sandbox.pool import within_budget
from searchsite.reasons import Reason

SECONDS_FOR_A_FILE = 300  # in one pass; the next goes on from there
LARGEST_BUDGET = 2**30  # a small file may hold a large picture
MAX_PACKS = 4  # that are tried together, where the language is not known
NOT_INSTALLED = "the program Tesseract is not installed"
OUT_OF_TIME = "OCR goes on in the next pass"


@dataclass
class Recognition:
    scans: dict[int, Scan] = field(default_factory=dict)
    code: Reason = Reason.NONE  # of what kept a page from being read, or from being read well
    cause: str = ""


async def recognise(body: bytes, read_as: Format, pages: list[int], language: str) -> Recognition:
    cache, wanted, found = Cache(body), tesseract.PACKS.get(language), Recognition()
    entries = {page: cache.get(page) for page in pages}
    if due := [page for page, entry in entries.items() if not entry or (wanted and wanted not in entry.packs)]:
        installed, seconds = await within_budget(0, tesseract.installed_packs), 0.0
        for page in (page for page in due if not entries[page] or wanted in installed):
            if not (packs := _packs(wanted, installed)) or seconds > SECONDS_FOR_A_FILE:
                found.code, found.cause = (Reason.OCR_PENDING, OUT_OF_TIME) if packs else (Reason.NO_OCR, NOT_INSTALLED)
                break
            async with _turns(asyncio.get_running_loop()):
                started = time.monotonic()
                if (entry := cache.get(page)) == entries[page]:  # else a copy of the file had its turn first
                    entry = await _read(body, read_as, page, packs, may_be_turned=tesseract.ORIENTATION in installed)
                    if entry.code != Reason.NO_OCR:  # a broken installation may be mended
                        cache.put(page, entry)
                entries[page], seconds = entry, seconds + time.monotonic() - started
    for page, entry in entries.items():
        if entry and not entry.fault:
            found.scans[page] = tesseract.scan_of(entry.table)
        if entry and not found.code:
            found.code, found.cause = _shortcoming(entry, wanted)
    return found


def _shortcoming(entry: Entry, wanted: str | None) -> tuple[Reason, str]:
    if entry.fault or not wanted or wanted in entry.packs:
        return Reason(entry.code), entry.fault
    return Reason.NO_OCR_LANGUAGE, f"Tesseract lacks the site's language (tesseract-ocr-{wanted.replace('_', '-')})"


def _packs(wanted: str | None, installed: list[str]) -> list[str]:
    """English words turn up in any language's documents."""
    languages = [pack for pack in installed if pack != tesseract.ORIENTATION]
    if wanted in languages:
        return [pack for pack in dict.fromkeys((wanted, "eng")) if pack in languages]
    return languages if len(languages) <= MAX_PACKS else ["eng" if "eng" in languages else languages[0]]


async def _read(body: bytes, read_as: Format, page: int, packs: list[str], *, may_be_turned: bool) -> Entry:
    try:
        call = within_budget(
            LARGEST_BUDGET, tesseract.recognise, body, read_as, page, packs, may_be_turned=may_be_turned
        )
        return Entry(packs, await call)
    except UnreadableError as error:
        return Entry(packs, fault=str(error), code=error.code)


@lru_cache(maxsize=2)
def _turns(loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """One page at a time, which leaves the other readers to everything else."""
    return asyncio.Lock()
