"""A link or an image as the page writes it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Final, NamedTuple

from selectolax.lexbor import LexborNode

from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import BUTTON, MAX_LINK_TEXT_LENGTH

PIXEL_SIZES: Final = ("0", "1", "2", "0px", "1px", "2px")
UNFOLLOWED: Final = frozenset(("nofollow", "ugc", "sponsored"))
# Rails, Turbo, htmx, Gitea and those who copy them.
METHODS: Final = ("data-method", "data-turbo-method")
QUESTIONS_AND_SENDERS: Final = frozenset((
    "data-confirm", "data-turbo-confirm", "data-modal-confirm", "hx-confirm",
    "hx-post", "hx-put", "hx-patch", "hx-delete",
))  # fmt: skip
BUTTON_ATTRIBUTES: Final = QUESTIONS_AND_SENDERS | {*METHODS, "onclick"}


class RawLink(NamedTuple):
    href: str
    text: str
    block: int
    nofollow: bool


# Without the named tuple's own constructor, which is slow.
_as_link: Callable[[Iterable[object]], RawLink] = partial(tuple.__new__, RawLink)


def link_of(node: LexborNode, attributes: dict[str, str | None], text: str, block: int) -> RawLink:
    """An icon has no text, so it goes by the name that a screen reader would give it."""
    if not text:
        image = node.css_first("img[alt]")
        names = (image.attributes["alt"] if image else "", *map(attributes.get, ("alt", "aria-label", "title")))
        text = clean(next(filter(None, names), ""))
    relation = attributes.get("rel")
    nofollow = bool(relation and not UNFOLLOWED.isdisjoint(relation.lower().replace(",", " ").split()))
    if not BUTTON_ATTRIBUTES.isdisjoint(attributes) and _is_a_button(attributes):
        block = BUTTON
    return _as_link((attributes.get("href") or "", text[:MAX_LINK_TEXT_LENGTH], block, nofollow))


def _is_a_button(attributes: dict[str, str | None]) -> bool:
    sends = any((attributes.get(name) or "").lower() in ("post", "put", "patch", "delete") for name in METHODS)
    return sends or not QUESTIONS_AND_SENDERS.isdisjoint(attributes) or "confirm(" in (attributes.get("onclick") or "")


def image_of(attributes: dict[str, str | None]) -> tuple[str, str]:
    """Its address and its alt text. A tracking pixel is given no address, so that nothing asks for it."""
    alt = clean(attributes.get("alt") or "")
    if not alt and attributes.get("width") in PIXEL_SIZES and attributes.get("height") in PIXEL_SIZES:
        return "", ""
    return attributes.get("src") or attributes.get("data-src") or "", alt
