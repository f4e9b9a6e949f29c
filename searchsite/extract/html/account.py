"""What a page says of who is signed in. That is the crawler's own account, and is not stored."""

import re
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.boilerplate import CONTENT
from searchsite.extract.html.visibility import lineage
from searchsite.text.analysis.tokens import clean

# "Log out" or "signed in as", in a page's source. A pattern that starts with a rare letter is searched for fastest.
SIGNS = re.compile(r"g(?:(?<=[lL]og)|(?<=[sS]ig)n)(?:(?<![a-z] log)[ _-]?[oO](?:ut|ff)|g?ed[ -][iI]n(?:\s+[aA]s\b|:))")
SIGN_OUT = re.compile(r"(?:log|sign)[ _-]?(?:out|off)", re.IGNORECASE)
GREETING = re.compile(r"\W*+(?:you(?: are|'re) )?(?:currently )?(?:logged|signed)[ -]in(?: as\b:?|:)", re.IGNORECASE)
BESIDE_SIGN_OUT = re.compile(
    r"\W*+(?:(?:welcome(?: back)?|hello|hi)\b[,:]?|(?:log|sign) ?out (?=\(|as ))", re.IGNORECASE
)
ANY_GREETING = re.compile(f"{GREETING.pattern}|{BESIDE_SIGN_OUT.pattern}", re.IGNORECASE)
NAME = re.compile(r" ?\(?((?:as )?[\w@.'-]*\w(?: [A-Z][\w'-]*){0,3})(?: ?\(([\w@.-]+)\))?")
AFTER_A_NAME = re.compile(r"[.!)]?$| ?[|·•(—–-]|\W*(?:(?:log|sign) ?o|not you)", re.IGNORECASE)
MAY_BE_A_MENU = "[id*=user i], [class*=user i], [id*=account i], [class*=account i], #p-personal"
MENU = re.compile(
    r"(?:user|account)[_-]?(?:menu|tools|links|nav|bar|panel|dropdown)|current[_-]?user|my-account|\bp-personal\b",
    re.IGNORECASE,
)
OWN_PAGE = re.compile("user|avatar|profile", re.IGNORECASE)
LONGEST_GREETING, LONGEST_MENU = 150, 600


def account_menus(tree: LexborHTMLParser, html: str) -> list[LexborNode]:
    """The elements whose text is to be left out. Their links are followed, so those that name the user are removed."""
    if not SIGNS.search(html) or tree.body is None:
        return []
    menus = [_with_its_button(node) for node in tree.css(MAY_BE_A_MENU) if _is_a_menu(node)]
    if menus and not any(map(_signs_out, tree.css("a, button, form"))):
        menus = []
    names = {name for menu in menus for link in menu.css("a[href]") if (name := _name_in(link))}
    for node in tree.body.traverse(include_text=True):
        text = node.text_content
        if text and ANY_GREETING.match(text) and (greeting := _greeting(node, clean(text[:LONGEST_GREETING]))):
            menus.append(greeting[0])
            names.update(greeting[1])
    for link in {link.mem_id: link for menu in menus for link in menu.css("a[href]")}.values():
        parts = re.split("[/:=?&~]", unquote(link.attributes["href"] or "").replace("_", " "))
        if _signs_out(link):
            link.inner_html = "Log out"  # by which a crawl knows not to follow it
        elif any(name.replace("_", " ") in parts or name in link.text() for name in names):
            del link.attrs["href"]
    return menus


def _signs_out(node: LexborNode) -> bool:
    """In any language, by its address or its names; else by its text."""
    names = f"{' '.join(filter(None, node.attributes.values()))} {node.parent and node.parent.id}"
    return bool(SIGN_OUT.search(names) or (node.tag != "form" and SIGN_OUT.match(node.text(strip=True))))


def _is_a_menu(node: LexborNode) -> bool:
    is_named = MENU.search(f"{node.id} {node.attributes.get('class')}")
    return bool(is_named) and _is_short(node, LONGEST_MENU) and not _is_in(node, "article")


def _with_its_button(menu: LexborNode) -> LexborNode:
    """The button that opens it shows the user's name."""
    around = menu.parent
    is_dropdown = around is not None and "dropdown" in (around.attributes.get("class") or "")
    return around if around is not None and is_dropdown and _is_short(around, LONGEST_MENU) else menu


def _name_in(link: LexborNode) -> str:
    """The text of a link such as <a class="userpage" href="/User:Ada">Ada</a>."""
    text, href = clean(link.text()), unquote(link.attributes["href"] or "").replace("_", " ")
    is_marked = any(OWN_PAGE.search(f"{node.id} {node.attributes.get('class')}") for node in islice(lineage(link), 2))
    return text if is_marked and text and href.rstrip("/").endswith((f":{text}", f"/{text}", f"~{text}")) else ""


def _greeting(node: LexborNode, text: str) -> tuple[LexborNode, list[str]] | None:
    """The element around a text such as "Logged in as", and the names in it. A manual may say that too, but in its
    content, and as the start of a sentence."""
    is_plain = bool(GREETING.match(text))
    opening = GREETING if is_plain else BESIDE_SIGN_OUT
    if _is_in(node.parent, "pre", "code", "article"):
        return None
    holders = [each for each in islice(lineage(node.parent), 3) if _is_short(each, LONGEST_GREETING)]
    has_exit = any(SIGN_OUT.search(each.html or "") for each in holders)
    if not has_exit and (not is_plain or _is_in(node.parent, "main")):
        return None
    for holder in holders:
        whole = clean(holder.text(separator=" "))
        start = opening.match(whole, max(whole.find(text), 0))
        name = start and NAME.match(whole, start.end())
        if name and (has_exit or AFTER_A_NAME.match(whole, name.end())):
            return holder, [
                SIGN_OUT.split(each.removeprefix("as "))[0].strip() or each for each in name.groups() if each
            ]
    return None


def _is_short(node: LexborNode, longest: int) -> bool:
    return node.tag not in ("body", "html") and not node.css_first(CONTENT) and len(node.text(strip=True)) < longest


def _is_in(node: LexborNode | None, *tags: str) -> bool:
    return any(outer.tag in tags or outer.attributes.get("role") in tags for outer in lineage(node))
