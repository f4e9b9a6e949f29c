"""An owner's file: JSON Lines, a page on each, and a last line that shows the file to be whole."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import orjson

from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.errors import InputError
from searchsite.sources.owners.page_record import field_of, number_of, page_from, record_of
from searchsite.text.documents import Document
from searchsite.text.inputs.access_names import access_keys
from searchsite.text.inputs.files import decode_file, evident_encoding
from searchsite.text.urls import canonical, parts_of
from searchsite.text.urls.scope import is_under

FORMAT, VERSION = "orbweave-site", 1
MAX_FILE_BYTES = 500 * 1024 * 1024  # after gzip is undone
MAX_LINE_BYTES = 30 * 1024 * 1024


def page_line(url: str, document: Document) -> bytes:
    return orjson.dumps(record_of(url, document), option=orjson.OPT_APPEND_NEWLINE)


def last_line(site: str, pages: int, *, signed_in: bool = False) -> bytes:
    closing = {"format": FORMAT, "version": VERSION, "site": site, "pages": pages}
    return orjson.dumps(closing | ({"signed_in": True} if signed_in else {})) + b"\n"


@dataclass
class SiteFile:
    """A file that has been read through once, and is valid. It is a `Source`."""

    file: IO[bytes]
    name: str
    root: str
    urls: list[str]
    signed_in: bool  # its pages were read with credentials

    @classmethod
    def check(cls, file: IO[bytes], name: str) -> "SiteFile":
        lines: dict[str, int] = {}
        root, number, signed_in = None, 0, False
        for number, record in _records(file, name):
            try:
                if root is not None:
                    raise InputError("there is more after the closing line")
                if key := next(access_keys(record, not_names=("quotable",)), None):
                    remedy = "remove it, and have the operator set the site's `visible` first"
                    raise InputError(f'a file cannot say who may see its pages, as "{key[:40]}" seems to: {remedy}')
                if "format" in record:
                    root, signed_in = _closing(record, len(lines)), field_of(record, "signed_in", bool, False)
                elif lines.setdefault(url := page_from(record)[0], number) != number:
                    raise InputError(f"{url} is on line {lines[url]} already")
            except InputError as error:
                raise InputError(f"{name}, line {number}: {error}") from None
        if root is None:
            raise InputError(f"{name} is cut short after line {number}: its closing line is missing")
        for url, number in lines.items():
            if not is_under(url, root):
                raise InputError(f"{name}, line {number}: {url} is not part of the site {root}")
        return cls(file, name, root, list(lines), signed_in)

    def outcomes(self) -> Iterator[Outcome]:
        urls = frozenset(self.urls)
        pages = (page_from(record, urls) for _, record in _records(self.file, self.name) if "format" not in record)
        return (Outcome(url, State.INDEXED, status=200, document=document) for url, document in pages)


def _records(file: IO[bytes], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    number = size = 0
    try:
        for number, line in enumerate(_lines(file, name), 1):
            length = len(line) if line.isascii() else len(line.encode())
            if length > MAX_LINE_BYTES:
                raise InputError(f"{name}, line {number}: a line may have {MAX_LINE_BYTES >> 20} MB")
            if (size := size + length) > MAX_FILE_BYTES:
                raise InputError(f"{name}, line {number}: a file may have {MAX_FILE_BYTES >> 20} MB")
            if text := line.strip("\ufeff\x1a \t\r\n"):
                if text == "[" or text.startswith("[{"):
                    raise InputError(f"{name}, line {number}: it begins a JSON array; write one object on each line")
                if not isinstance(record := orjson.loads(text), dict):
                    raise InputError(f"{name}, line {number}: it is not a JSON object")
                yield number, record
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name}, line {number}: it is cut short or not JSON ({error.msg})") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
        raise InputError(f"{name} is cut short or damaged after line {number}") from None


def _lines(file: IO[bytes], name: str) -> Iterator[str]:
    file.seek(0)
    zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream: Any = gzip.GzipFile(fileobj=file, mode="rb") if zipped else file
    encoding = evident_encoding(stream.read(4))
    stream.seek(0)
    # The file is too large to decode at once. Latin-1 only splits it into lines, and keeps their bytes.
    text = io.TextIOWrapper(stream, encoding or "latin-1")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1):
            is_decoded = encoding or line.isascii() or len(line) > MAX_LINE_BYTES
            yield line if is_decoded else decode_file(line.encode("latin-1"), f"{name}, line {number}")
    finally:
        if not text.closed:
            text.detach()


def _closing(record: dict[str, Any], pages: int) -> str:
    if record["format"] != FORMAT:
        raise InputError(f'"format" must be "{FORMAT}"')
    if (version := number_of(record, "version")) != VERSION:
        raise InputError(f"this release reads version {VERSION} of the format, not {version}")
    if (stated := number_of(record, "pages")) != pages:
        raise InputError(f"it says that the file has {stated} pages, but there are {pages}")
    if not (site := canonical(field_of(record, "site", str, ""))):
        raise InputError('"site" must be an http or https URL')
    return parts_of(site).origin + parts_of(site).folder
