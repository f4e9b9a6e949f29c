"""A page's text and links as they are stored: JSON, the text compressed."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import orjson

from searchsite.corpus.models import Page
from searchsite.text.documents import Block, Document, Mention

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMAT = 1

# Block._make, without its call in Python: a long page has thousands.
_as_block: Callable[[list[object]], Block] = partial(tuple.__new__, Block)


def encode(document: Document) -> bytes:
    content = {
        "format": FORMAT,
        "blocks": list(map(tuple, document.blocks)),
        "description": document.description,
        "keywords": document.keywords,
        "anchors": document.anchors,
        "images": document.images,
    }
    return zstd.compress(orjson.dumps(content))


def decode(title: str, content: bytes | memoryview) -> Document:
    parts = orjson.loads(zstd.decompress(content))
    blocks = list(map(_as_block, parts["blocks"]))
    return Document(title, blocks, parts["description"], parts["keywords"], parts["anchors"], images=parts["images"])


def documents_of(url_ids: Iterable[int]) -> Iterator[tuple[int, Document]]:
    """The stored text of those URLs that have one, without their links."""
    pages = Page.objects.filter(url__among=url_ids).values_list("url_id", "url__title", "lang", "content")
    for url_id, title, lang, content in list(pages):
        document = decode(title, content)
        document.lang = lang
        yield url_id, document


def encode_mentions(mentions: list[Mention]) -> str:
    return orjson.dumps(list(map(tuple, mentions))).decode() if mentions else ""


def decode_mentions(stored: str) -> list[Mention]:
    return list(map(Mention._make, orjson.loads(stored))) if stored else []


def texts_of_mentions(stored: str) -> Iterable[str]:
    """Each different text once."""
    return {text: None for _, text, _ in orjson.loads(stored) if text} if stored else ()
