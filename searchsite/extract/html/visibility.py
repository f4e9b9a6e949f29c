"""Which elements a reader never sees, or should not see twice. Text that is a click away counts as seen."""

import re
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
FOLDED = re.compile(r"accordion|collaps|spoiler|answer|faq|\btab[-_]?(?:pane|content|panel)|expand|(?:read|show)-?more")
OPENS_BY_ID = frozenset(("aria-controls", "data-target", "data-bs-target", "onclick", "href"))
OPENERS = '[aria-controls], [data-target], [data-bs-target], [onclick], a[href^="#"]'
NAME = re.compile(r"[\w:-]+")


class Visibility:
    def __init__(self, root: LexborNode) -> None:
        self._root = root

    def is_hidden(self, node: LexborNode, attributes: dict[str, str | None]) -> bool:
        """A whole page is hidden only until its script has run."""
        if "hidden" not in attributes and not NOT_DISPLAYED.search(attributes.get("style") or ""):
            return False
        if node.first_child is None:
            return True
        if node.tag in ("html", "body") or self._is_a_click_away(node, attributes) or is_shown_by_script(node):
            return False
        return not _is_a_formula(node) and not node.css_first("main, article, h1")

    def _is_a_click_away(self, node: LexborNode, attributes: dict[str, str | None]) -> bool:
        if attributes.get("hidden") == "until-found" or attributes.get("role") in ("tabpanel", "region"):
            return True
        if FOLDED.search((attributes.get("class") or "").lower()) or (node.id and node.id in self._opened):
            return True
        before = sibling_of(node, "prev")
        if before is not None and before.tag in ("h2", "h3", "h4", "dt"):
            before = before.css_first("button") or before
        return before is not None and not {"aria-expanded", "onclick"}.isdisjoint(before.attributes)

    @cached_property
    def _opened(self) -> set[str]:
        """The ids that buttons and links name."""
        openers = (node.attributes for node in self._root.css(OPENERS))
        values = [value for each in openers for name, value in each.items() if value and name in OPENS_BY_ID]
        return set(NAME.findall(" ".join(values)))


def is_shown_by_script(node: LexborNode) -> bool:
    """A streamed part is followed at once by the short script that puts it in place."""
    script = node.next
    if not node.id or script is None or script.tag != "script":
        return False
    return f'"{node.id}"' in script.text()[-300:].replace("'", '"') and "{{" not in (node.html or "")


def is_picture_of_a_formula(node: LexborNode) -> bool:
    """KaTeX, MathJax and MediaWiki draw a formula beside its MathML, and hide the drawing from screen readers."""
    return _is_a_formula(sibling_of(node, "prev")) or _is_a_formula(sibling_of(node, "next"))


def _is_a_formula(node: LexborNode | None) -> bool:
    if node is not None and node.tag in ("span", "div", "mjx-assistive-mml"):
        node = node.first_child
        node = node.next if node is not None and node.is_empty_text_node else node
    return node is not None and node.tag == "math"


def sibling_of(node: LexborNode, side: str) -> LexborNode | None:
    sibling: LexborNode | None = getattr(node, side)
    while sibling is not None and not sibling.is_element_node:
        sibling = getattr(sibling, side)
    return sibling


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """The element, and those around it."""
    while node and node.is_element_node:
        yield node
        node = node.parent
