"""Which elements a reader never sees, or should not see twice. Text that is a click away counts as seen."""

import re
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.extract.templates import is_shown_by_script

NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
FOLDED = re.compile(r"accordion|collaps|spoiler|answer|faq|\btab[-_]?(?:pane|content|panel)|expand|(?:read|show)-?more")
OPENS_BY_ID = ("aria-controls", "data-target", "data-bs-target", "popovertarget", "onclick")
OPENERS = ", ".join([*(f"[{name}]" for name in OPENS_BY_ID), 'a[href^="#"]'])
NAME = re.compile(r"[\w:-]+")
WRAPPERS_OF_A_FORMULA = 3


class Visibility:
    def __init__(self, root: LexborNode) -> None:
        self._root = root

    def is_hidden(self, node: LexborNode, attributes: dict[str, str | None]) -> bool:
        """A whole page is hidden only until its script has run."""
        if "hidden" not in attributes and not NOT_DISPLAYED.search(attributes.get("style") or ""):
            return False
        if node.tag in ("html", "body") or self._is_a_click_away(node, attributes) or is_shown_by_script(node):
            return False
        return not node.css_first("main, article, h1") and not _is_only_a_formula(node)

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
        openers = [node.attributes for node in self._root.css(OPENERS)]
        values = (attributes.get(name) or "" for attributes in openers for name in (*OPENS_BY_ID, "href"))
        return set(NAME.findall(" ".join(values)))


def pictures_of(math: LexborNode) -> list[LexborNode]:
    """KaTeX, MathJax and MediaWiki draw a formula beside its MathML, and hide the drawing from screen readers."""
    node: LexborNode | None = math
    for _ in range(WRAPPERS_OF_A_FORMULA):
        if node is None:
            break
        if beside := [sibling for side in ("prev", "next") if (sibling := sibling_of(node, side)) is not None]:
            return [sibling for sibling in beside if sibling.attributes.get("aria-hidden") == "true"]
        node = node.parent
    return []


def _is_only_a_formula(node: LexborNode) -> bool:
    math = node.css_first("math")
    return math is not None and bool(pictures_of(math)) and node.text(strip=True) == math.text(strip=True)


def sibling_of(node: LexborNode, side: str) -> LexborNode | None:
    sibling: LexborNode | None = getattr(node, side)
    while sibling is not None and not sibling.is_element_node:
        sibling = getattr(sibling, side)
    return sibling
