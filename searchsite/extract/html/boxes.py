"""Tables, lists and boxes such as a Note: the layout around a page's blocks."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from searchsite.extract.html.visibility import sibling_of
from searchsite.text.documents.layout import opening

PLAIN_OPENINGS = {tag: opening(tag) for tag in "table caption thead tr th td ul ol li dd blockquote".split()}
PLAIN_OPENINGS |= {"menu": opening("ul")}
KEPT_ATTRIBUTES = {
    "td": ("colspan", "rowspan"),
    "th": ("colspan", "rowspan"),
    "ol": ("start", "type"),
    "li": ("value",),
}
ATTRIBUTES = frozenset(("role", "reversed")).union(*KEPT_ATTRIBUTES.values())
VALUE = re.compile(r"-?[0-9]{1,9}|[aAiI]")
NOTE = re.compile(
    r"(?:^|[\s_-])(?:note|warning|caution|important|tip|hint|danger|attention|seealso|admonition\w*|callout|alert"
    r"|infobox|(?:note|tip|warning|caution|important)block|custom-block|information-macro)(?:$|[\s_-])",
    re.IGNORECASE,
)
TITLE = re.compile(r"title|head", re.IGNORECASE)
PROSE = frozenset(("p", "pre", "ul", "ol", "dl", "table"))
LONGEST_NOTE = 4000


def opening_of(tag: str, attributes: dict[str, str | None]) -> str:
    """The layout's token for an element, if it has one."""
    if tag == "table" and attributes.get("role") in ("presentation", "none"):
        return opening(tag, role="none")
    if tag not in KEPT_ATTRIBUTES:
        return PLAIN_OPENINGS.get(tag, "")
    values = ((name, (attributes.get(name) or "").strip()) for name in KEPT_ATTRIBUTES[tag] if name in attributes)
    kept = {name: value for name, value in values if VALUE.fullmatch(value)}
    return opening(tag, **kept, **({"reversed": 1} if "reversed" in attributes else {}))


def is_note(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> bool:
    """A box that interrupts its section, which goes on after it."""
    is_named = tag in ("div", "section", "details") and names_a_note(attributes.get("class") or "")
    if not (is_named or tag in ("aside", "blockquote", "figure") or attributes.get("role") == "note"):
        return False
    headings = [heading.tag for heading in node.css("h1, h2, h3, h4, h5, h6")]
    return len(headings) <= 1 and "h1" not in headings and len(node.text()) < LONGEST_NOTE


@lru_cache(maxsize=4096)
def names_a_note(classes: str) -> bool:
    return bool(NOTE.search(classes))


def heads_a_box(heading: LexborNode) -> bool:
    """Whatever its class: the heading opens a short <div> with text of its own, which stands between paragraphs."""
    box = heading.parent
    if box is None or box.tag != "div" or sibling_of(heading, "prev") is not None:
        return False
    if heading.tag == "h2" and heading.attributes.get("id"):  # a top-level heading that can be linked to
        return False
    around = sibling_of(heading, "next"), sibling_of(box, "prev"), sibling_of(box, "next")
    if not all(node is not None and node.tag in PROSE for node in around):
        return False
    is_section_title = TITLE.search(box.attributes.get("class") or "")
    return not is_section_title and len(box.css("h2, h3, h4, h5, h6")) == 1 and len(box.text()) < LONGEST_NOTE
