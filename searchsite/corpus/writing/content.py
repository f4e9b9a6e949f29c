"""A page's text and links as they are stored: JSON, the text compressed.

A very large page is a ZIP archive of parts, each stored as a small page would be, so that a search decodes only one.
"""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from zipfile import ZipFile, ZipInfo

import orjson

from searchsite.corpus.models import Page
from searchsite.text.analysis.counting import spaced_words
from searchsite.text.analysis.tokens import fold
from searchsite.text.documents import Document, Mention, as_block
from searchsite.text.documents.parts import parts_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT = 3
LARGEST_WHOLE = 3_000_000  # bytes of JSON
BETWEEN_PARTS = b"\0"
# Most pages leave these at their defaults, and then they are not stored.
OPTIONAL = (
    "layout", "quotable", "repeated", "max_snippet", "noarchive", "unavailable_after", "tags", "version", "fields",
    "translations",
)  # fmt: skip


def encode(document: Document) -> bytes:
    whole = _as_json(document)
    return zstd.compress(whole) if len(whole) <= LARGEST_WHOLE else _in_parts(document)


def _as_json(document: Document) -> bytes:
    blank = Document()
    content = {
        "format": FORMAT,
        "columns": list(zip(*document.blocks, strict=True)),  # four long lists decode faster than many short ones
        "description": document.description,
        "keywords": document.keywords,
        "anchors": document.anchors,
        "images": document.images,
    } | {name: value for name in OPTIONAL if (value := getattr(document, name)) != getattr(blank, name)}
    return orjson.dumps(content)


def _in_parts(document: Document) -> bytes:
    parts = list(parts_of(document))
    own = (part.document.blocks[part.repeated :] for part in parts)
    words = BETWEEN_PARTS.join(spaced_words(block.text for block in each if block.kind != "alt") for each in own)
    members = {
        "head": _as_json(replace(document, blocks=[])),
        "places": orjson.dumps([(part.start, part.repeated) for part in parts]),
        "words": words,
    } | {str(number): _as_json(part.document) for number, part in enumerate(parts)}
    if (folded := fold(words.decode()).encode()) != words:
        members["folded"] = folded
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(ZipInfo(name), zstd.compress(member))  # with no date, equal pages have equal bytes
    return file.getvalue()


def is_in_parts(content: bytes | memoryview) -> bool:
    return bytes(content[:2]) == b"PK"


class Parts:
    """A very large page, as it is stored."""

    def __init__(self, content: bytes | memoryview) -> None:
        self._archive = ZipFile(BytesIO(content))
        self._places: list[list[int]] = orjson.loads(self._unpacked("places"))

    def whole(self, title: str) -> Document:
        document = decode(title, self._archive.read("head"))
        for number, (_, repeated) in enumerate(self._places):
            document.blocks += decode(title, self.content(number)).blocks[repeated:]
        return document

    def content(self, number: int) -> bytes:
        return self._archive.read(str(number))

    def number_of(self, block: int) -> int:
        return bisect_right(self._places, block, key=lambda place: place[0]) - 1

    def offset(self, number: int) -> int:
        """From a block's index in that part to its index in the page."""
        start, repeated = self._places[number]
        return start - repeated

    def words(self) -> tuple[bytes, bytes]:
        """Those of all parts, as `spaced_words` has them, and the same folded."""
        words = self._unpacked("words")
        return words, self._unpacked("folded") if "folded" in self._archive.namelist() else words

    def _unpacked(self, name: str) -> bytes:
        return zstd.decompress(self._archive.read(name))


def around(content: bytes | memoryview, block: int) -> bytes | memoryview:
    """Of a very large page, only the part that has this block."""
    if not is_in_parts(content):
        return content
    parts = Parts(content)
    return parts.content(parts.number_of(block))


def decode(title: str, content: bytes | memoryview) -> Document:
    """Version 1 has a row for each block, and none of the optional parts. Version 2 lacks those from `tags` on."""
    if is_in_parts(content):
        return Parts(content).whole(title)
    parts = orjson.loads(zstd.decompress(content))
    rows = parts.pop("blocks") if parts.pop("format") == 1 else _rows_of(*parts.pop("columns"))
    if "unavailable_after" in parts:
        parts["unavailable_after"] = datetime.fromisoformat(parts["unavailable_after"])
    return Document(title, list(map(as_block, rows)), **parts)


def _rows_of(kinds: Iterable[str] = (), *others: Iterable[object]) -> Iterator[tuple[object, ...]]:
    """Blocks of one kind share its name: a string for each would take a tenth of a decoded page's memory."""
    return zip(map(sys.intern, kinds), *others, strict=True)


def documents_of(url_ids: Iterable[int]) -> Iterator[tuple[int, Document]]:
    """The stored text of those URLs that have one, without their links."""
    pages = Page.objects.filter(url__among=url_ids).values_list("url_id", "url__title", "lang", "author", "content")
    for url_id, title, lang, author, content in list(pages):
        document = decode(title, content)
        document.lang, document.author = lang, author
        yield url_id, document


def encode_mentions(mentions: list[Mention]) -> str:
    return orjson.dumps(list(map(tuple, mentions))).decode() if mentions else ""


def decode_mentions(stored: str) -> list[Mention]:
    return list(map(Mention._make, orjson.loads(stored))) if stored else []


def texts_of_mentions(stored: str) -> Iterable[str]:
    """Each different text once."""
    return {text: None for _, text, _ in orjson.loads(stored) if text} if stored else ()
