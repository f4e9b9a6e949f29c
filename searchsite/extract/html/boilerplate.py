"""Which parts of a page are its boilerplate: menus, footers, cookie boxes. No rule knows a particular site."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

BOILERPLATE_ROLES = frozenset("navigation banner contentinfo complementary search dialog alertdialog".split())
NOTICE = re.compile(r"cookies?|consent|gdpr|advert\w*|ads?|adslot|sponsored|promo|newsletter|(?:page|site|nav)?footer")
MENU = re.compile(
    r"nav(?:bar|header|igation|links?)?|(?:top|side|sub|main)(?:nav|menu|bar)|menu(?:bar)?|\w*sidebar|breadcrumbs?"
    r"|related|share|sharing|social|pagination|pager|toc|masthead|header"
)
CONTENT = "main, article, h1, [role=main]"
NAMED_AFTER_THEIR_TEXT = frozenset("section dt h1 h2 h3 h4 h5 h6".split())
LINKED_SHARE = 0.4
LONGEST_NOTICE = 1500


def is_boilerplate(node: LexborNode, tag: str, attributes: dict[str, str | None], in_content: bool) -> bool:
    """`in_content`: inside <main> or <article>, whose headers, footers and asides are their own."""
    if tag in ("nav", "dialog") or attributes.get("role") in BOILERPLATE_ROLES:
        return not node.css_first("main, article")
    if tag in ("footer", "aside", "header"):
        if in_content or (node.parent is not None and node.parent.tag == "section"):
            return _is_mostly_links(node) and not node.css_first("h1")
        if attributes.get("role") not in ("note", "doc-footnote") and not node.css_first(CONTENT):
            return True
    # An id is often made from a heading ("cookies", "menu-objects"), so in the content only classes count.
    own_name = "" if in_content or tag in NAMED_AFTER_THEIR_TEXT else attributes.get("id")
    hint = hint_in(attributes.get("class") or "") or hint_in(own_name or "")
    if not hint or node.css_first(CONTENT):
        return False
    return _is_mostly_links(node) or (hint == "notice" and len(node.text(strip=True)) < LONGEST_NOTICE)


def hint_of(node: LexborNode) -> str:
    """What the class or the id of an element suggests, if its tag and its role do not say that it is boilerplate."""
    attributes = node.attributes
    if node.tag in ("nav", "dialog", "footer", "header", "aside") or attributes.get("role") in BOILERPLATE_ROLES:
        return ""
    return hint_in(attributes.get("class") or "") or hint_in(attributes.get("id") or "")


def words_in(names: str) -> list[str]:
    """Of classes and ids, both whole and cut at their capitals."""
    names = re.sub(r"\b(?:has|with|without|no)[-_]\S*", "", names)  # these describe the content, not a part beside it
    return re.findall(r"[a-z]+", f"{names} {re.sub(r'(?<=[a-z])(?=[A-Z])', ' ', names)}".lower())


@lru_cache(maxsize=4096)
def hint_in(names: str) -> str:
    words = words_in(names)
    if any(map(NOTICE.fullmatch, words)):
        return "notice"
    return "menu" if any(map(MENU.fullmatch, words)) else ""


def _is_mostly_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    if len(links) < 2:
        return False
    whole = len(node.text(strip=True))
    return whole < 60 * len(links) or sum(len(link.text(strip=True)) for link in links) >= LINKED_SHARE * whole
