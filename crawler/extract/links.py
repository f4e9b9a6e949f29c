"""A link or an image as the page writes it."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from searchsite.text.documents import MAX_LINK_TEXT_LENGTH
from searchsite.text.tokens import clean

UNFOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))


class RawLink(NamedTuple):
    href: str
    text: str
    block: int
    nofollow: bool


def link_of(node: LexborNode, attributes: dict[str, str | None], text: str, block: int) -> RawLink:
    """An icon has no text, so it goes by the name that a screen reader would give it."""
    if not text:
        image = node.css_first("img[alt]")
        names = (image and image.attributes["alt"], *map(attributes.get, ("alt", "aria-label", "title")))
        text = clean(next(filter(None, names), ""))
    relation = attributes.get("rel")
    nofollow = bool(relation and not UNFOLLOWED.isdisjoint(relation.lower().replace(",", " ").split()))
    return RawLink(attributes.get("href") or "", text[:MAX_LINK_TEXT_LENGTH], block, nofollow)


def image_of(attributes: dict[str, str | None]) -> tuple[str, str]:
    return attributes.get("src") or attributes.get("data-src") or "", clean(attributes.get("alt") or "")
