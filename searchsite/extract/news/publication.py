"""When an article was published. Its page has many other dates: in the masthead, the comments and the teasers."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.page import HtmlPage
from searchsite.extract.html.visibility import lineage
from searchsite.text.analysis.dates import date_in_url, days_in, parse_date

OTHER_TAGS = ("aside", "nav", "figcaption", "script", "style", "select", "noscript", "template")
OTHER_NAMES = re.compile(
    r"related|comment(?!ary)|teaser|recommend|sidebar|\bmore\b|popular|masthead|\btoday|current-?date|ticker|caption"
    r"|(?:site|top)[-_]?(?:header|footer|bar)",
    re.IGNORECASE,
)
INLINE_TAGS = ("a", "abbr", "b", "em", "font", "i", "small", "span", "strong", "sup", "time", "u")
UPDATED = re.compile(r"modifi|updat|aktualisiert|geändert|mis à jour|ac?tualizad|aggiornat|bijgewerkt", re.IGNORECASE)
PUBLISHED = re.compile(r"^by\b|post|publi|veröffentlicht", re.IGNORECASE)
NUMERIC_DAY = re.compile(r"(?<![\d/-])\d\d?[/-]\d\d?[/-]\d{2,4}")
MOST_WORDS_IN_A_BYLINE = 16
FEWEST_WORDS_IN_A_SENTENCE = 7
LINES_ABOVE, LINES_BELOW = 5, 8  # how far from the headline a byline stands
ZONES_APART = timedelta(hours=36)


class Line(NamedTuple):
    text: str
    is_marked: bool = False  # by <time> or microdata


def publication_time(
    page: HtmlPage, html: str, headline: str, url: str, listed_at: datetime | None, now: datetime
) -> datetime | None:
    """`listed_at` is the time that a feed gave."""
    language = page.document.lang

    def first(texts: Iterable[str]) -> datetime | None:
        return next(filter(None, (parse_date(text, now, language) for text in texts)), None)

    if declared := first(page.head.declared_dates(in_text=False)):
        return _more_exact(declared, listed_at)
    tree = LexborHTMLParser(html)
    heading = _heading(tree, headline)
    _keep_only_the_article(tree, heading)
    above, below = _lines_around(tree, heading)
    marks = {line.text for line in below if line.is_marked}
    if marked := first(marks if len(marks) == 1 else (line.text for line in below[:LINES_BELOW] if line.is_marked)):
        return _more_exact(marked, listed_at)
    under, over = (
        first(line.text for line in lines if _is_a_byline(line.text, language))
        for lines in (below[:LINES_BELOW], above[:LINES_ABOVE])
    )
    return listed_at or under or _more_exact(date_in_url(url, now), over) or over or _by_htmldate(tree, language, now)


def _more_exact(found: datetime | None, other: datetime | None) -> datetime | None:
    """Between an article and its reprint on the same day, the time decides."""
    return other if found and other and found.time() == time() and abs(other - found) < ZONES_APART else found


def _heading(tree: LexborHTMLParser, headline: str) -> LexborNode | None:
    wanted = "".join(headline.lower().split())
    same = (node for node in tree.css("h1") + tree.css("h2, h3") if "".join(node.text().lower().split()) == wanted)
    return next(same, None) or tree.css_first("article h1, main h1") or tree.css_first("h1")


def _keep_only_the_article(tree: LexborHTMLParser, heading: LexborNode | None) -> None:
    around = {node.mem_id for node in lineage(heading)}
    for node in reversed(tree.css("body *")):
        if node.mem_id not in around and _is_about_something_else(node):
            node.decompose()
    # A masthead may have any name, but it comes before the element that holds the article.
    for outer in lineage(next(filter(_holds_an_article, lineage(heading)), None)):
        while outer.tag not in ("body", "html") and (earlier := outer.prev):
            earlier.decompose()


def _holds_an_article(node: LexborNode) -> bool:
    return node.tag in ("article", "main")


def _is_about_something_else(node: LexborNode) -> bool:
    if node.tag in ("header", "footer") and not any(map(_holds_an_article, lineage(node))):
        return True
    is_teaser = node.tag == "article" and bool(node.css_first("h2 a, h3 a, a h2, a h3"))
    return is_teaser or node.tag in OTHER_TAGS or bool(OTHER_NAMES.search(f"{node.attributes.get('class')} {node.id}"))


def _lines_around(tree: LexborHTMLParser, heading: LexborNode | None) -> tuple[list[Line], list[Line]]:
    """The lines above the heading and those below it, the nearest first."""
    lines: list[Line] = []
    pieces: list[str] = []
    place = 0
    for part in list(heading.iter(include_text=True)) if heading else ():
        part.decompose()  # a day that the headline names is no byline

    def end_line() -> None:
        if text := " ".join(" ".join(pieces).split()):
            lines.append(Line(text))
        pieces.clear()

    for node in tree.body.traverse(include_text=True) if tree.body else ():
        if node.is_text_node and (text := (node.text_content or "").strip()):
            pieces.append(text)
        elif node.is_element_node:
            if node.tag not in INLINE_TAGS:
                end_line()
            if (mark := _marked_time(node)) and not UPDATED.search(f"{pieces[-1:]} {node.attributes}"):
                lines.append(Line(mark, is_marked=True))
            if heading and node.mem_id == heading.mem_id:
                place = len(lines)
    end_line()
    return lines[:place][::-1], lines[place:]


def _marked_time(node: LexborNode) -> str:
    if node.tag != "time" and node.attributes.get("itemprop") != "datePublished":
        return ""
    return node.attributes.get("datetime") or node.attributes.get("content") or node.text()


def _is_a_byline(line: str, language: str) -> bool:
    """And not a sentence of the story, or a note of an update, that names a day."""
    words = len(line.split())
    is_a_sentence = words >= FEWEST_WORDS_IN_A_SENTENCE and line.endswith((".", "。")) and not PUBLISHED.search(line)
    if is_a_sentence or words > MOST_WORDS_IN_A_BYLINE or not (days := days_in(line, language)):
        return False
    return not UPDATED.search(line[: days[0].start])


def _by_htmldate(tree: LexborHTMLParser, language: str, now: datetime) -> datetime | None:
    """It knows the markup of many publishing systems. But it takes any date for the page's, even an ambiguous one."""
    from htmldate import find_date

    for node in reversed(tree.css("title, h1, p")):
        if node.tag != "p" or not _is_a_byline(" ".join(node.text().split()), language):
            node.decompose()
    html = NUMERIC_DAY.sub(lambda day: day[0] if parse_date(day[0], now, language) else "", tree.html or "")
    found = find_date(html, extensive_search=False, original_date=True, max_date=now.replace(tzinfo=None))
    return parse_date(found, now) if found else None
