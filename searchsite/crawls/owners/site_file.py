"""An owner's file: JSON Lines, a page on each, and a last line that shows the file to be whole."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any, TypeVar

import orjson

from searchsite.errors import InputError
from searchsite.text.dates import parse_date
from searchsite.text.documents import (
    BLOCK_KINDS,
    KINDS,
    MAX_LINK_TEXT_LENGTH,
    MAX_LINKS,
    MAX_TITLE_LENGTH,
    Block,
    Document,
    Mention,
)
from searchsite.text.files import decode_file, evident_encoding
from searchsite.text.language_detection import language_of
from searchsite.text.tokens import clean
from searchsite.text.urls import MAX_URL_LENGTH, canonical, names_anchor, parts_of, resolve
from searchsite.text.urls.scope import is_under

T = TypeVar("T")
FORMAT, VERSION = "orbweave-site", 1
MAX_FILE_BYTES = 500 * 1024 * 1024  # after gzip is undone
MAX_LINE_BYTES = 30 * 1024 * 1024
TYPE_NAMES = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


def page_line(url: str, document: Document) -> bytes:
    links = [
        {"url": f"{target}#{fragment}" if fragment else target, "text": text}
        | ({"nofollow": True} if target in document.nofollow else {})
        for target, mentions in document.links.items()
        for fragment, text, _ in mentions
    ]
    page = {
        "url": url,
        "title": document.title,
        "description": document.description,
        "keywords": document.keywords,
        "text": _text_of(document.blocks),
        "images": [{"url": image, "alt": alt} for image, alt in document.images.items()],
        "links": links,
        "lang": document.lang,
        "author": document.author,
        "published": document.published,
        "kind": document.kind,
        "canonical": document.canonical,
        "anchors": document.anchors,
        "blocks": [block._asdict() for block in document.blocks],
    }
    return orjson.dumps(page, option=orjson.OPT_APPEND_NEWLINE)


def last_line(site: str, pages: int) -> bytes:
    return orjson.dumps({"format": FORMAT, "version": VERSION, "site": site, "pages": pages}) + b"\n"


def _text_of(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.main and block.kind != "alt")


@dataclass
class SiteFile:
    """A file that has been read through once, and is valid."""

    file: IO[bytes]
    name: str
    root: str
    urls: list[str]

    @classmethod
    def check(cls, file: IO[bytes], name: str) -> "SiteFile":
        lines: dict[str, int] = {}
        root, number = None, 0
        for number, record in _records(file, name):
            try:
                if root is not None:
                    raise InputError("there is more after the closing line")
                if "format" in record:
                    root = _closing(record, len(lines))
                elif lines.setdefault(url := _page(record)[0], number) != number:
                    raise InputError(f"{url} is on line {lines[url]} already")
            except InputError as error:
                raise InputError(f"{name}, line {number}: {error}") from None
        if root is None:
            raise InputError(f"{name} is cut short after line {number}: its closing line is missing")
        for url, number in lines.items():
            if not is_under(url, root):
                raise InputError(f"{name}, line {number}: {url} is not part of the site {root}")
        return cls(file, name, root, list(lines))

    def pages(self) -> Iterator[tuple[str, Document]]:
        return (_page(record) for _, record in _records(self.file, self.name) if "format" not in record)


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
        text.detach()


def _closing(record: dict[str, Any], pages: int) -> str:
    if record["format"] != FORMAT:
        raise InputError(f'"format" must be "{FORMAT}"')
    if (version := _number(record, "version")) != VERSION:
        raise InputError(f"this release reads version {VERSION} of the format, not {version}")
    if (stated := _number(record, "pages")) != pages:
        raise InputError(f"it says that the file has {stated} pages, but there are {pages}")
    if not (site := canonical(_field(record, "site", str, ""))):
        raise InputError('"site" must be an http or https URL')
    return parts_of(site).origin + parts_of(site).folder


def _field(record: dict[str, Any], name: str, kind: type[T], default: T) -> T:
    if (value := record.get(name)) is None:
        return default
    if not isinstance(value, kind):
        raise InputError(f'"{name}" must be {TYPE_NAMES[kind]}')
    return value


def _number(record: dict[str, Any], name: str) -> int:
    """Some tools write 3 as 3.0 or "3"."""
    if not (match := re.fullmatch(r"(\d{1,12})(?:\.0)?", str(record.get(name)))):
        raise InputError(f'"{name}" must be a whole number')
    return int(match[1])


def _items(record: dict[str, Any], name: str, kind: type[T]) -> list[T]:
    items = _field(record, name, list, [])
    if not all(isinstance(item, kind) for item in items):
        raise InputError(f'each of "{name}" must be {TYPE_NAMES[kind]}')
    return items


def _text(record: dict[str, Any], name: str) -> str:
    return clean(_field(record, name, str, ""))


def _page(record: dict[str, Any]) -> tuple[str, Document]:
    url = canonical(_field(record, "url", str, ""))
    if not url or len(url) > MAX_URL_LENGTH:
        raise InputError(f'"url" must be an http or https URL of at most {MAX_URL_LENGTH:,} characters')
    original = canonical(_text(record, "canonical")) or ""
    document = Document(
        title=_text(record, "title")[:MAX_TITLE_LENGTH],
        description=_text(record, "description"),
        keywords=[clean(word) for word in _items(record, "keywords", str)],
        anchors=_items(record, "anchors", str),
        kind=kind if (kind := _text(record, "kind")) in KINDS else "html",
        author=_text(record, "author")[:MAX_TITLE_LENGTH],
        published=parse_date(_text(record, "published"), datetime.now(UTC)),
        canonical=original if original != url and parts_of(original).host == parts_of(url).host else "",
    )
    for image in _items(record, "images", dict):
        if source := resolve(url, _field(image, "url", str, ""))[0]:
            document.images[source] = _text(image, "alt")
    document.blocks = _blocks(record, document)
    document.lang = language_of(document, _text(record, "lang"))
    _add_links(document, url, _items(record, "links", dict))
    return url, document


def _blocks(record: dict[str, Any], document: Document) -> list[Block]:
    """`text` decides: blocks that say something else were left behind by whoever edited it."""
    blocks = []
    for block in _items(record, "blocks", dict):
        kind = kind if (kind := _text(block, "kind")) in BLOCK_KINDS else "text"
        if text := clean(_field(block, "text", str, ""), keep_lines=kind == "code"):
            blocks.append(Block(kind, text, _text(block, "anchor"), _field(block, "main", bool, True)))
    text = _field(record, "text", str, _text_of(blocks))
    if blocks and _text_of(blocks).split() == text.split():
        return blocks
    lines = [Block("text", line) for line in map(clean, text.splitlines()) if line]
    return lines + [Block("alt", alt) for alt in document.images.values() if alt]


def _add_links(document: Document, url: str, links: list[dict[str, Any]]) -> None:
    anchors, followed = frozenset(document.anchors), set()
    for link in links:
        target, fragment = resolve(url, _field(link, "url", str, ""))
        if target and not (target == url and (not anchors or names_anchor(fragment, anchors))):
            mention = Mention(clean(fragment), _text(link, "text")[:MAX_LINK_TEXT_LENGTH])
            document.links.setdefault(target, []).append(mention)
            if not _field(link, "nofollow", bool, False):
                followed.add(target)
    if len(document.links) > MAX_LINKS:
        raise InputError(f"a page may link to {MAX_LINKS:,} URLs")
    document.nofollow = document.links.keys() - followed
