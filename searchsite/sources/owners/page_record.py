"""One page of an owner's file, as a JSON object."""

import re
from collections.abc import Container
from datetime import UTC, datetime
from typing import Any, TypeVar

from searchsite.errors import InputError
from searchsite.text import documents
from searchsite.text.analysis.dates import parse_date
from searchsite.text.analysis.languages import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.urls import MAX_URL_LENGTH, canonical, names_anchor, parts_of, resolve, route_in

T = TypeVar("T")
TYPE_NAMES = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
NEVER = datetime(2999, 1, 1, tzinfo=UTC)


def record_of(url: str, document: documents.Document) -> dict[str, Any]:
    links = [
        {"url": f"{target}#{fragment}" if fragment else target, "text": text}
        | ({"nofollow": True} if target in document.nofollow else {})
        for target, mentions in document.links.items()
        for fragment, text, _ in mentions
    ]
    return {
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
        "translations": document.translations,
        "anchors": document.anchors,
        "blocks": [block._asdict() for block in document.blocks],
        "layout": document.layout,
        "quotable": document.quotable,
        "max_snippet": document.max_snippet,
        "noarchive": document.noarchive,
        "unavailable_after": document.unavailable_after,
    }


def _text_of(blocks: list[documents.Block]) -> str:
    return "\n".join(block.text for block in blocks if block.main and block.kind != "alt")


def field_of(record: dict[str, Any], name: str, kind: type[T], default: T) -> T:
    if (value := record.get(name)) is None:
        return default
    if not isinstance(value, kind):
        raise InputError(f'"{name}" must be {TYPE_NAMES[kind]}')
    return value


def number_of(record: dict[str, Any], name: str) -> int:
    """Some tools write 3 as 3.0 or "3"."""
    if not (match := re.fullmatch(r"(\d{1,12})(?:\.0)?", str(record.get(name)))):
        raise InputError(f'"{name}" must be a whole number')
    return int(match[1])


def _items(record: dict[str, Any], name: str, kind: type[T]) -> list[T]:
    items = field_of(record, name, list, [])
    if not all(isinstance(item, kind) for item in items):
        raise InputError(f'each of "{name}" must be {TYPE_NAMES[kind]}')
    return items


def _text(record: dict[str, Any], name: str) -> str:
    return clean(field_of(record, name, str, ""))


def page_from(record: dict[str, Any], urls: Container[str] = ()) -> tuple[str, documents.Document]:
    """`urls` are those of the file's pages: a link's route (#/guide) names a page only if it is among them."""
    url = canonical(field_of(record, "url", str, ""))
    if not url or len(url) > MAX_URL_LENGTH:
        raise InputError(f'"url" must be an http or https URL of at most {MAX_URL_LENGTH:,} characters')
    original = canonical(_text(record, "canonical")) or ""
    document = documents.Document(
        title=_text(record, "title")[: documents.MAX_TITLE_LENGTH],
        description=_text(record, "description"),
        keywords=[clean(word) for word in _items(record, "keywords", str)],
        anchors=_items(record, "anchors", str),
        kind=kind if (kind := _text(record, "kind")) in documents.KINDS else "html",
        author=_text(record, "author")[: documents.MAX_TITLE_LENGTH],
        published=parse_date(_text(record, "published"), datetime.now(UTC)),
        canonical=original if original != url and parts_of(original).host == parts_of(url).host else "",
        translations=list(
            filter(None, map(canonical, _items(record, "translations", str)[: documents.MAX_TRANSLATIONS]))
        ),
        quotable={
            text: clean(str(rest), keep_lines=True) for text, rest in field_of(record, "quotable", dict, {}).items()
        },
        max_snippet=None if record.get("max_snippet") is None else number_of(record, "max_snippet"),
        noarchive=field_of(record, "noarchive", bool, False),
        unavailable_after=parse_date(_text(record, "unavailable_after"), NEVER),
    )
    if _text(record, "unavailable_after") and not document.unavailable_after:
        raise InputError('"unavailable_after" must be a time such as 2030-03-04T08:00:00Z')
    for image in _items(record, "images", dict):
        if source := resolve(url, field_of(image, "url", str, ""))[0]:
            document.images[source] = _text(image, "alt")
    document.blocks, document.layout = _blocks(record, document)
    document.lang = language_of(document, _text(record, "lang"))
    _add_links(document, url, _items(record, "links", dict), urls)
    return url, document


def _blocks(record: dict[str, Any], document: documents.Document) -> tuple[list[documents.Block], str]:
    """The blocks and their layout. If they differ from `text`, someone edited only the text, so it wins."""
    blocks = []
    for block in _items(record, "blocks", dict):
        kind = kind if (kind := _text(block, "kind")) in documents.BLOCK_KINDS else "text"
        if text := clean(field_of(block, "text", str, ""), keep_lines=kind not in documents.NAMING):
            blocks.append(documents.Block(kind, text, _text(block, "anchor"), field_of(block, "main", bool, True)))
    text = field_of(record, "text", str, _text_of(blocks))
    if blocks and _text_of(blocks).split() == text.split():
        return blocks, clean(field_of(record, "layout", str, ""))
    lines = [documents.Block("text", line) for line in map(clean, text.splitlines()) if line]
    return lines + [documents.Block("alt", alt) for alt in document.images.values() if alt], ""


def _add_links(document: documents.Document, url: str, links: list[dict[str, Any]], urls: Container[str]) -> None:
    anchors, followed = frozenset(document.anchors), set()
    for link in links:
        target, fragment = resolve(url, field_of(link, "url", str, ""))
        if target and (route := route_in(fragment)) and target + route in urls:
            target, fragment = target + route, ""
        if target and not (target == url and (not anchors or names_anchor(fragment, anchors))):
            mention = documents.Mention(clean(fragment), _text(link, "text")[: documents.MAX_LINK_TEXT_LENGTH])
            document.links.setdefault(target, []).append(mention)
            if not field_of(link, "nofollow", bool, False):
                followed.add(target)
    if len(document.links) > documents.MAX_LINKS:
        raise InputError(f"a page may link to {documents.MAX_LINKS:,} URLs")
    document.nofollow = document.links.keys() - followed
