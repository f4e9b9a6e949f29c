"""When an article was published. Its page has many other dates: in the masthead, the comments and the teasers."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.page import HtmlPage
from searchsite.extract.news.surroundings import PUBLISHED, is_a_sentence, keep_only_the_article
from searchsite.text.analysis.dates import date_in_url, days_in, parse_date

INLINE_TAGS = ("a", "abbr", "b", "em", "font", "i", "small", "span", "strong", "sup", "time", "u")
UPDATED = re.compile(r"modifi|updat|aktualisiert|geändert|mis à jour|ac?tualizad|aggiornat|bijgewerkt", re.IGNORECASE)
# "Published 4 March 2025 | Updated 9 May 2025" is two statements.
LABEL = re.compile(
    rf"(?<!\w)(?=(?:last |zuletzt )?(?:{UPDATED.pattern})|(?:first |originally )?(?:posted|publi|veröffentlicht))",
    re.IGNORECASE,
)
NUMERIC_DAY = re.compile(r"(?<![\d/-])\d\d?[/-]\d\d?[/-]\d{2,4}")
MOST_WORDS_IN_A_BYLINE = 16
LINES_ABOVE, LINES_BELOW = 5, 8  # how far from the headline a byline stands
EAST, ZONES_APART = timedelta(hours=14), timedelta(hours=36)  # from a day's start in UTC: its start and end anywhere


class Line(NamedTuple):
    text: str
    is_marked: bool = False  # by <time> or microdata
    is_declared: bool = False  # as the time of publication, and not just as a time


def publication_time(
    page: HtmlPage, html: str, headline: str, url: str, listed_at: datetime | None, now: datetime
) -> datetime | None:
    """`listed_at` is the time that a feed gave."""
    language = page.document.lang

    def first(texts: Iterable[str]) -> datetime | None:
        return next(filter(None, (parse_date(text, now, language) for text in texts)), None)

    declared = _more_exact(first(page.head.declared_dates(in_text=False, headline=headline)), listed_at)
    if declared and declared.time() != time():
        return declared
    tree = LexborHTMLParser(html)
    heading = _heading(tree, headline)
    keep_only_the_article(tree, heading, url)
    above, below = _lines_around(tree, heading)
    near = (below[:LINES_BELOW], above[:LINES_ABOVE])
    marked, marked_over = (first(line.text for line in lines if line.is_marked) for lines in near)
    under, over = (first(text for line in lines for text in _bylines_in(line.text, language)) for lines in near)
    if declared:
        return _more_exact(declared, marked or under or marked_over or over)
    later = {line.text for line in below if line.is_declared} or {line.text for line in below if line.is_marked}
    at_the_end = first(later) if len(later) == 1 else None
    in_url = date_in_url(url, now)
    own = _more_exact(marked, listed_at) or listed_at or under or _more_exact(in_url, over or at_the_end) or over
    return own or at_the_end or _by_htmldate(tree, language, now)


def _more_exact(found: datetime | None, other: datetime | None) -> datetime | None:
    """Between an article and its reprint on the same day, the time decides."""
    is_vaguer = found and other and found.time() == time() != other.time() and -EAST < other - found < ZONES_APART
    return other if is_vaguer else found


def _heading(tree: LexborHTMLParser, headline: str) -> LexborNode | None:
    wanted = "".join(headline.lower().split())
    same = (node for node in tree.css("h1") + tree.css("h2, h3") if "".join(node.text().lower().split()) == wanted)
    return next(same, None) or tree.css_first("article h1, main h1") or tree.css_first("h1")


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
                lines.append(Line(mark, True, bool(PUBLISHED.search(f"{pieces[-1:]} {node.attributes}"))))
            if heading and node.mem_id == heading.mem_id:
                place = len(lines)
    end_line()
    return lines[:place][::-1], lines[place:]


def _marked_time(node: LexborNode) -> str:
    if node.tag != "time" and node.attributes.get("itemprop") != "datePublished":
        return ""
    return node.attributes.get("datetime") or node.attributes.get("content") or node.text()


def _bylines_in(line: str, language: str) -> list[str]:
    """Its parts that name a day, unless they are a sentence of the story or a note of an update."""
    if is_a_sentence(line):
        return []
    parts = (part for part in LABEL.split(line) if len(part.split()) <= MOST_WORDS_IN_A_BYLINE)
    return [part for part in parts if (days := days_in(part, language)) and not UPDATED.search(part[: days[0].start])]


def _by_htmldate(tree: LexborHTMLParser, language: str, now: datetime) -> datetime | None:
    """It knows the markup of many publishing systems. But it takes any date for the page's, even an ambiguous one."""
    from htmldate import find_date

    for node in reversed(tree.css("title, h1, p")):
        if node.tag != "p" or not _bylines_in(" ".join(node.text().split()), language):
            node.decompose()
    html = NUMERIC_DAY.sub(lambda day: day[0] if parse_date(day[0], now, language) else "", tree.html or "")
    found = find_date(html, extensive_search=False, original_date=True, max_date=now.replace(tzinfo=None))
    return parse_date(found, now) if found else None
