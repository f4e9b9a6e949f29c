"""Inline markup as plain text. Whatever a reader does not take for part of a word must not join it."""

import re
from functools import lru_cache
from itertools import islice
from typing import Final

from selectolax.lexbor import LexborNode

from searchsite.extract.html.formulas import mathml_as_text
from searchsite.text.analysis.tokens import clean

# Unicode's noncharacters stand in the text of a block while it is being read.
GAP: Final = "\ufdd0"  # a space, unless there is one already or punctuation follows
BREAK: Final = "\ufdd1"
STRUCK, UNQUOTABLE = 1, 2
STYLES: Final = "\ufdd2\ufdd3\ufdd4\ufdd5"  # each starts a run of text, and its index is the sum of that run's flags
BLANK: Final = f" \t\r\n{GAP}{BREAK}{STYLES}"
STYLE: Final = re.compile(f"([{STYLES}])")
STYLES_AND_SPACE: Final = re.compile(rf"[{STYLES}][\s{STYLES}]+")
GAPS: Final = re.compile(f"{GAP}[{GAP}{STYLES}]*")
OPENS, CLOSES = "([“\"'", ".,;:!?)[]”\"'"
BLANK_LINES: Final = re.compile(r"\n\n\n+")

STRUCK_TAGS: Final = frozenset(("del", "s", "strike"))
APART_TAGS: Final = STRUCK_TAGS | {"label", "output", "svg", "time"}
TAGS: Final = APART_TAGS | {"math", "q", "sub", "sup", "tspan"}
ORDINAL: Final = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|è?mes|es|de|[oa]s?")
ABBREVIATION: Final = re.compile(r"[a-zè]{1,4}")  # the end of one, as in Mme and No
UNIT: Final = re.compile(r"(?<![^\W\d])[^\W\d]{1,2}$")
LINE_NUMBER: Final = re.compile(r"line-?(?:nos?|num\w*)|lnt?|gutter|blob-num|hljs-ln-n\w*", re.IGNORECASE)
SET_APART: Final = re.compile(
    r"(?:^|[\s_:-])(?:badge|label|tag|pill|chip|count|tooltip\w*|block|flex|footnote\w*|fn|sidenote\w*|sr-only"
    r"|visually-?hidden|screen-?reader)(?:$|[\s_-])",
    re.IGNORECASE,
)
ICON_FONT: Final = re.compile(r"material-(?:icons|symbols)")  # draws a word, such as "home", as a picture
CONTROL: Final = re.compile(  # one whole class
    r"(?:\w+-)?(?:editsection|jump-link|skip(?:-?(?:link|nav|to)[\w-]*)?|back-to-top|footnote-backref|cite-backlink)"
    r"|viewcode-(?:link|back)",
    re.IGNORECASE,
)
# A checkbox that folds something.
TOGGLE: Final = re.compile("toggl|hack|collaps|menu|nav|drawer|toc|button", re.IGNORECASE)


@lru_cache(maxsize=4096)
def role_by_class(classes: str | None) -> str:
    if not classes:
        return ""
    if any(map(LINE_NUMBER.fullmatch, classes.split())):
        return "line number"
    if ICON_FONT.search(classes) or any(map(CONTROL.fullmatch, classes.split())):
        return "no text"
    return "apart" if SET_APART.search(classes) else ""


def is_line_number(node: LexborNode) -> bool:
    """Highlighters give the same classes to a whole listing."""
    return "".join(node.text().split()).rstrip(".:").isdecimal()


def is_only_coloured(listing: LexborNode) -> bool:
    """Whether a <pre> can be read whole, which is many times as fast as reading each of its spans."""
    if (first := listing.first_child) is not None and first.next is None and first.is_text_node:
        return True
    if listing.css_first(":not(pre, code, span), [id], [hidden], [style], [data-nosnippet]"):
        return False
    return not any(role_by_class(node.attributes.get("class")) for node in islice(listing.traverse(), 6))


def starts_a_word(span: LexborNode) -> bool:
    """Style sheets set elements apart that touch in the HTML. After a small letter, a capital or a digit shows it."""
    if (previous := span.prev) is None or previous.tag not in ("span", "a", "strong", "b"):
        return False
    first = span.text()[:1]
    return first.isupper() or first.isdigit()


def affixes(
    node: LexborNode, tag: str, attributes: dict[str, str | None], before: str, is_apart: bool
) -> tuple[str, str] | str:
    """What goes before and after an element's text, or what replaces it. `before` is the end of the text so far."""
    role = role_by_class(attributes.get("class"))
    if role == "no text" or (role == "line number" and is_line_number(node)):
        return GAP
    match tag:
        case "math":
            return GAP + mathml_as_text(node) + GAP
        case "svg" if not node.css_first("text, foreignObject"):
            return GAP
        case "sup":
            return _superscript(node, before)
        case "sub":
            return _subscript(node, before)
        case "label" if "toc" in (attributes.get("for") or "").split("-"):
            return GAP
        case "q":
            return "“", "”"
        case "tspan":
            is_apart = not {"x", "y", "dy"}.isdisjoint(attributes)
    return (GAP, GAP) if is_apart or tag in APART_TAGS else ("", "")


def checkbox(node: LexborNode, attributes: dict[str, str | None]) -> str:
    """The sign for an <input> that is a checkbox beside some text, and no part of a menu."""
    if (attributes.get("type") or "").lower() != "checkbox" or "hidden" in attributes:
        return ""
    if TOGGLE.search(f"{attributes.get('class')} {attributes.get('role')}"):
        return ""
    following = node.next.next if node.next is not None and node.next.is_empty_text_node else node.next
    is_labelled = following is not None and following.tag in ("-text", "label", "span") and following.text().strip()
    if not (is_labelled or (node.parent is not None and node.parent.tag in ("li", "p", "td", "label"))):
        return ""
    return "☑" if "checked" in attributes else "☐"


def _superscript(node: LexborNode, before: str) -> tuple[str, str] | str:
    text, last = node.text().strip(), before[-1:]
    if not text[:1].isalnum() and not text.startswith(("-", "−", "+")):
        return "", GAP  # [1], *, ®
    parent = node.parent
    is_link = node.css_first("a[href]") or (parent and (parent.attributes.get("href") or "").startswith("#"))
    if is_link or (text[0].isdigit() and last and last in '.,;:!?”"'):
        return "[", "]" + GAP
    if text == "TM":
        return "™"
    if not (last.isalnum() or last in (")", "]")):
        return GAP, GAP
    if text in ("2", "3") and UNIT.search(before[-3:]):
        return "²" if text == "2" else "³"  # so that m2 and m² both find it
    is_ending = ORDINAL if last.isdigit() else ABBREVIATION if last.isupper() and text not in "ijknxt" else None
    if is_ending and is_ending.fullmatch(text):
        return "", ""
    return ("^", GAP) if text.lstrip("-−").isalnum() or len(text) == 1 else ("^(", ")" + GAP)


def _subscript(node: LexborNode, before: str) -> tuple[str, str]:
    """H₂O is one word, but 101₂ is not 1012."""
    if node.css_first("a[href]"):
        return GAP, GAP
    return ("_", GAP) if before[-1:].isdigit() else ("", "")


def unmarked(raw: str) -> str:
    """On one line."""
    return clean(STYLE.sub("", _with_gaps(raw.replace(BREAK, " "))))


def styled(raw: str, kind: str, *, one_line: bool) -> tuple[str, list[int], str]:
    """A block's text, where struck text starts and ends in it by turns, and what may be quoted of it."""
    if kind == "code":
        text = clean(_with_gaps(raw.replace(BREAK, "\n")), keep_lines=True)
    else:
        lines = [_with_gaps(line) for line in ([raw.replace(BREAK, " ")] if one_line else raw.split(BREAK))]
        text = BLANK_LINES.sub("\n\n", "\n".join(map(clean, lines))).strip()
    if not any(mark in text for mark in STYLES):
        return text, [], text
    if kind != "code":
        text = STYLES_AND_SPACE.sub(_one_style, text).replace("  ", " ").strip()
    first, *runs = STYLE.split(text)
    parts, quotable, length = [first], [first], len(first)
    struck: list[int] = []
    for mark, run in zip(runs[::2], runs[1::2], strict=True):
        flags = STYLES.index(mark)
        if flags & STRUCK and run:
            struck += (length, length + len(run.rstrip()))
        parts.append(run)
        quotable.append(" " if flags & UNQUOTABLE else run)
        length += len(run)
    whole = "".join(parts).rstrip()
    return whole, struck, whole if quotable == parts else clean("".join(quotable))


def _with_gaps(raw: str) -> str:
    return GAPS.sub(_gap, raw) if GAP in raw else raw


def _gap(run: re.Match[str]) -> str:
    text, styles = run.string, run[0].replace(GAP, "")
    before, after = text[max(run.start() - 4, 0) : run.start()].rstrip(STYLES)[-1:], text[run.end() : run.end() + 1]
    return styles if before in OPENS or after in CLOSES or before.isspace() or after.isspace() else f" {styles}"


def _one_style(run: re.Match[str]) -> str:
    """Space goes in front of a change of style, where it can be seen to be double or at the text's edge."""
    space = "\n" if "\n" in run[0] else " " if " " in run[0] else ""
    return space + run[0].rstrip()[-1]
