"""When an article was published. Its page has many other dates: in the masthead, the comments and the teasers."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.page import HtmlPage
from searchsite.extract.html.visibility import lineage
from searchsite.text.analysis.dates import date_in_url, days_in, parse_date
from searchsite.text.documents import HEADINGS
from searchsite.text.urls import parts_of, resolve
from searchsite.text.urls.articles import article_odds

OTHER_TAGS = ("aside", "nav", "figcaption", "script", "style", "select", "noscript", "template")
OTHER_NAMES = re.compile(
    r"related|comment(?!ary)|teaser|recommend|sidebar|\bmore\b|popular|masthead|\btoday|current-?date|ticker|caption"
    r"|(?:site|top)[-_]?(?:header|footer|bar)",
    re.IGNORECASE,
)
INLINE_TAGS = ("a", "abbr", "b", "em", "font", "i", "small", "span", "strong", "sup", "time", "u")
UPDATED = re.compile(r"modifi|updat|aktualisiert|geändert|mis à jour|ac?tualizad|aggiornat|bijgewerkt", re.IGNORECASE)
PUBLISHED = re.compile(r"^by\b|post|publi|veröffentlicht", re.IGNORECASE)
# "Published 4 March 2025 | Updated 9 May 2025" is two statements.
LABEL = re.compile(
    rf"(?<!\w)(?=(?:last |zuletzt )?(?:{UPDATED.pattern})|(?:first |originally )?(?:posted|publi|veröffentlicht))",
    re.IGNORECASE,
)
OTHERS_HEADING = re.compile(
    r"(?:\d+ )?(?:read (?:next|more|also)|up next|related|more (?:from|on|in|stories|news)|most (?:read|popular)|latest"
    r"|you (?:may|might)|recommended|trending|see also|comments?|responses?|replies|discussion|kommentare|commentaires"
    r"|comentarios|mehr zum|lesen sie|(?:à )?lire aussi)\b",
    re.IGNORECASE,
)
NO_STORY = re.compile(r"author|member|profile|people|staff|writer|contributor|/by/|comment|share|print", re.IGNORECASE)
MARKS = "time, [itemprop=datePublished]"
NO_SIGNS = 0.2  # the odds of a link with no sign of an article
SIBLINGS_READ, MOST_WORDS_IN_A_LABEL = 60, 6
BYLINE_START = re.compile(
    r"(?:By|Von|Par|Por) [A-Z]\S* [A-Z]|(?:\S+ ){0,3}(?i:posted|published|veröffentlicht|publié|publicado)"
    r"(?:(?i: on| at| am| le| el| by| in)\b|:| \d| [A-Z])"
)
SENTENCE_END = re.compile(r"(?:(?<![ap]\.m)\.|[!?。])[\"”’]?$", re.IGNORECASE)
NUMERIC_DAY = re.compile(r"(?<![\d/-])\d\d?[/-]\d\d?[/-]\d{2,4}")
MOST_WORDS_IN_A_BYLINE = 16
FEWEST_WORDS_IN_A_SENTENCE = 7
LINES_ABOVE, LINES_BELOW = 5, 8  # how far from the headline a byline stands
SHORTEST_HEADLINE, SHORTEST_PARAGRAPH, LONGEST_TEASER = 3, 20, 120  # words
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
    _keep_only_the_article(tree, heading, url)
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


def _keep_only_the_article(tree: LexborHTMLParser, heading: LexborNode | None, url: str) -> None:
    around = {node.mem_id for node in lineage(heading)}
    for node in reversed(tree.css("body *")):
        if node.mem_id not in around and _is_about_something_else(node):
            node.decompose()
    # A masthead may have any name, but it comes before the element that holds the article.
    for outer in lineage(next(filter(_holds_an_article, lineage(heading)), None)):
        while outer.tag not in ("body", "html") and (earlier := outer.prev):
            earlier.decompose()
    others = {box.mem_id for node in tree.css(MARKS) if (box := _box_of_another(node, around, url))}
    for node in reversed(tree.css("body *") if others else ()):  # the inner ones first
        if node.mem_id in others:
            node.decompose()


def _box_of_another(mark: LexborNode, around: set[int], url: str) -> LexborNode | None:
    """The teaser, comment or sentence that a marked time belongs to, whatever its class."""
    for box in takewhile(lambda node: node.mem_id not in around and node.tag != "body", lineage(mark)):
        text = " ".join(box.text(separator=" ").split())
        is_a_dateline = text.split()[:1] == mark.text().split()[:1]
        if box.tag == "p" and _is_a_sentence(text) and not is_a_dateline:
            return box
        if _follows_a_heading_of_others(box):
            return box
        if len(text.split()) > LONGEST_TEASER:
            return None
        if any(_leads_to_a_story(link, url) for link in box.css("a[href]")):
            return box
        # A byline comes before the story, and a line at its end has no words or picture of its own.
        has_own_words = any(_is_a_sentence(each.text().strip(), fewest=3) for each in box.css("p, blockquote"))
        if (has_own_words or box.css_first("a[href] img")) and _follows_paragraphs(box, around) and not PUBLISHED.search(text):
            return box
    return None


def _earlier(node: LexborNode) -> Iterator[LexborNode]:
    """The nearest elements before it, in the same parent."""
    for _ in range(SIBLINGS_READ):
        if not (previous := node.prev):
            return
        node = previous
        if node.is_element_node:
            yield node


def _follows_a_heading_of_others(box: LexborNode) -> bool:
    """Or starts with one."""
    texts = (node.text().strip() for node in _earlier(box) if node.tag in HEADINGS)
    heading = next(texts, "") if not (own := box.css_first("h2, h3, h4, h5")) else own.text().strip()
    return bool(OTHERS_HEADING.match(heading)) and len(heading.split()) <= MOST_WORDS_IN_A_LABEL


def _follows_paragraphs(box: LexborNode, around: set[int]) -> bool:
    earlier = (node for node in _earlier(box) if node.mem_id not in around or _holds_an_article(node))
    return sum(len(p.text().split()) >= SHORTEST_PARAGRAPH for node in earlier for p in node.css("p")) >= 2


def _leads_to_a_story(link: LexborNode, url: str) -> bool:
    """And not to this page, its author or its section."""
    target, text = resolve(url, link.attributes.get("href") or "")[0], link.text(separator=" ")
    if not target or target == url or NO_STORY.search(f"{target} {link.attributes.get('rel')} {text}"):
        return False
    words = [word for word in text.split() if word[0].isalpha()]
    is_a_headline = len(words) >= SHORTEST_HEADLINE and parts_of(target).host == parts_of(url).host
    return is_a_headline and article_odds(target, text) > NO_SIGNS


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
                lines.append(Line(mark, True, bool(PUBLISHED.search(f"{pieces[-1:]} {node.attributes}"))))
            if heading and node.mem_id == heading.mem_id:
                place = len(lines)
    end_line()
    return lines[:place][::-1], lines[place:]


def _marked_time(node: LexborNode) -> str:
    if node.tag != "time" and node.attributes.get("itemprop") != "datePublished":
        return ""
    return node.attributes.get("datetime") or node.attributes.get("content") or node.text()


def _is_a_sentence(text: str, fewest: int = FEWEST_WORDS_IN_A_SENTENCE) -> bool:
    """A byline may end in a point too, as in "4:05 p.m."."""
    return len(text.split()) >= fewest and bool(SENTENCE_END.search(text)) and not BYLINE_START.match(text)


def _bylines_in(line: str, language: str) -> list[str]:
    """Its parts that name a day, unless they are a sentence of the story or a note of an update."""
    if _is_a_sentence(line):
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
