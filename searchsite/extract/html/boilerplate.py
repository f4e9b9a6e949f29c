"""Which parts of a page are its boilerplate: menus, footers, cookie boxes."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

BOILERPLATE_ROLES = frozenset("navigation banner contentinfo complementary search dialog alertdialog".split())
NOTICE = re.compile(r"cookies?|consent|gdpr|advert\w*|ads?|adslot|sponsored|promo|newsletter|(?:page|site|nav)?footer")
MENU = re.compile(
    r"nav(?:bar|header|igation|links?)?|(?:top|side|sub|main)(?:nav|menu|bar)|menu(?:bar)?|\w*sidebar|breadcrumbs?"
    r"|related|share|sharing|social|pagination|pager|toc|masthead|header"
)
# Whole names that wikis and documentation generators give to what they put around a page's text.
FURNITURE = re.compile(
    r"no-?print|printfooter|catlinks|sitesub|secedit|pageid|docinfo|modal|(?:view|edit)-this-page"
    r"|skip(?:-?(?:links?|nav))?|minerva__tab-container",
    re.IGNORECASE,
)
CONTENTS = re.compile(r"\btoc\b|table-?of-?contents", re.IGNORECASE)
CONTENT = "main, article, h1, [role=main]"
NAMED_AFTER_THEIR_TEXT = frozenset("section dt h1 h2 h3 h4 h5 h6".split())
LINKED_SHARE = 0.4
LONGEST_NOTICE, LONGEST_FOOTER = 1500, 150


def is_boilerplate(node: LexborNode, tag: str, attributes: dict[str, str | None], in_content: bool) -> bool:
    """`in_content`: inside <main> or <article>, whose headers, footers and asides are their own."""
    if tag in ("nav", "dialog") or attributes.get("role") in BOILERPLATE_ROLES:
        return not node.css_first("main, article")
    if tag in ("footer", "aside", "header") and not _has_notes(node, attributes):
        if in_content or (node.parent is not None and node.parent.tag == "section"):
            return (_is_mostly_links(node) or _is_a_page_footer(node, attributes)) and not node.css_first("h1")
        if not _holds_content(node):
            return True
    classes = attributes.get("class") or ""
    hint = hint_in(classes) or _hint_in_id(node, attributes.get("id") or "", classes, in_content)
    if not hint or _holds_content(node):
        return False
    if _is_mostly_links(node) or (hint == "notice" and len(node.text(strip=True)) < LONGEST_NOTICE):
        return True
    return tag not in NAMED_AFTER_THEIR_TEXT and bool(CONTENTS.search(classes)) and _is_one_control(node)


def _has_notes(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """One, or a list of footnotes. They may be as full of links as a menu."""
    is_a_list = node.tag == "aside" and node.css_first("aside[role=note], aside[role=doc-footnote]")
    return attributes.get("role") in ("note", "doc-footnote") or bool(is_a_list)


def _hint_in_id(node: LexborNode, own_name: str, classes: str, in_content: bool) -> str:
    """An id is often made from a heading ("cookies", "menu-objects"), so in the content or on a section it gives none.

    Older generators write a section as a <div> with a class such as "section" or "sect1".
    """
    if (in_content and own_name != "siteSub") or not (hint := hint_in(own_name)):
        return ""
    is_a_section = "sect" in classes and node.css_first("h1, h2, h3, h4, h5, h6")
    return "" if node.tag in NAMED_AFTER_THEIR_TEXT or is_a_section else hint


def _holds_content(node: LexborNode) -> bool:
    """A heading that is a link, beside a search form or a menu, is the site's logo."""
    found = node.css(CONTENT)
    is_logo = len(found) == 1 and found[0].tag == "h1" and _is_one_control(found[0])
    return bool(found) and not (is_logo and node.css_first("nav, [role=search], input[type=search]"))


def _is_a_page_footer(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """Such as "Edit this page", and not the source under a quotation."""
    is_a_source = node.parent is not None and node.parent.tag in ("blockquote", "figure")
    is_named = hint_in(attributes.get("class") or "") == "notice"
    return node.tag == "footer" and is_named and not is_a_source and len(node.text(strip=True)) < LONGEST_FOOTER


def _is_one_control(node: LexborNode) -> bool:
    control = node.css_first("a[href], button")
    return control is not None and control.text(strip=True) == node.text(strip=True)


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
    if any(map(NOTICE.fullmatch, words)) or any(map(FURNITURE.fullmatch, names.split())):
        return "notice"
    return "menu" if any(map(MENU.fullmatch, words)) or CONTENTS.search(names) else ""


def _is_mostly_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    if len(links) < 2:
        return False
    whole = len(node.text(strip=True))
    return whole < 60 * len(links) or sum(len(link.text(strip=True)) for link in links) >= LINKED_SHARE * whole
