"""A page's text and links as they are stored: JSON, the text compressed."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime

import orjson

from searchsite.corpus.models import Page
from searchsite.text.documents import Document, Mention, as_block

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT = 3
# Most pages leave these at their defaults, and then they are not stored.
OPTIONAL = (
    "layout", "quotable", "repeated", "max_snippet", "noarchive", "unavailable_after", "tags", "version", "fields",
    "translations",
)  # fmt: skip


def encode(document: Document) -> bytes:
    blank = Document()
    content = {
        "format": FORMAT,
        "columns": list(zip(*document.blocks, strict=True)),  # four long lists decode faster than many short ones
        "description": document.description,
        "keywords": document.keywords,
        "anchors": document.anchors,
        "images": document.images,
    } | {name: value for name in OPTIONAL if (value := getattr(document, name)) != getattr(blank, name)}
    return zstd.compress(orjson.dumps(content))


def decode(title: str, content: bytes | memoryview) -> Document:
    """Version 1 has a row for each block, and none of the optional parts. Version 2 lacks those from `tags` on."""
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
