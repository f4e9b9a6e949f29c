"""A news article: its headline, author and time, and its text without what surrounds it."""

import re
from dataclasses import replace
from datetime import datetime
from html import unescape
from typing import Any

from searchsite.extract.html.head import is_an_article
from searchsite.extract.html.page import HtmlPage
from searchsite.extract.news.publication import publication_time
from searchsite.extract.news.story import story_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import HEADINGS, MAX_TITLE_LENGTH, Block, Document
from searchsite.text.urls.articles import article_odds, is_never_an_article

TITLE_PARTS = re.compile(r"\s+[|—–·-]\s+")
BYLINE = re.compile(r"(?i:by|von|par|por|door) ([^\d|·•—–]{3,60}?)(?: ?[|·•—–]|,? on |,? \d|$)")
BYLINE_WITHIN_BLOCKS = 4
PROSE_BLOCK_LENGTH = 80
LEAST_PROSE = 200
FEWEST_TEASERS = 3
LONGEST_TEASER = 600


def read_article(
    page: HtmlPage, html: str, url: str, listed_at: datetime | None, now: datetime, is_selected: bool
) -> Document | None:
    """None for a page that is no article.

    `listed_at` is the time that a feed gave for it. `is_selected` says that the site's `content` chose its main text.
    """
    if is_never_an_article(url):
        return None
    head, document = page.head, page.document
    facts = _facts(page)
    headline = _text_of(facts.get("headline")) or _headline(page)
    published = publication_time(page, html, headline, url, listed_at, now)
    signs = head.first("og:type") == "article" or published is not None or article_odds(url, headline) >= 0.5
    if not (facts or (signs and _reads_like_a_story(document, headline, dated=bool(published)))):
        return None
    return replace(
        story_of(document, html, headline, is_selected),
        kind="news",
        title=headline[:MAX_TITLE_LENGTH],
        author=_author(page, facts)[:MAX_TITLE_LENGTH],
        published=published,
    )


def _facts(page: HtmlPage) -> dict[str, Any]:
    """What JSON-LD says of this article. A section's front may describe the stories that it lists."""
    declared = [thing for thing in page.head.things if is_an_article(thing)]
    if len({str(thing.get("headline")) for thing in declared}) != 1:
        return {}
    is_its_own = _text_of(declared[0].get("headline")).lower() == _headline(page).lower()
    return declared[0] if is_its_own or not _is_a_front(page.document, _headline(page)) else {}


def _reads_like_a_story(document: Document, headline: str, *, dated: bool) -> bool:
    prose = sum(map(_prose_length, document.blocks))
    return prose >= (PROSE_BLOCK_LENGTH if dated else LEAST_PROSE) and not _is_a_front(document, headline)


def _is_a_front(document: Document, headline: str) -> bool:
    """A section's front has as much text as a story, but in teasers, each under a linked headline. A story with
    teasers around it has several paragraphs right under its own headline, or far more than any teaser."""
    linked = {mention.block for mentions in document.links.values() for mention in mentions if len(mention.text) > 15}
    own: list[int] = []
    runs = [own]  # the lengths of the paragraphs from one linked headline to the next
    for place, block in enumerate(document.blocks):
        if block.text == headline and block.kind in HEADINGS:
            own = runs[-1]
        elif place in linked and _is_headline(block):
            runs.append([])
        elif length := _prose_length(block):
            runs[-1].append(length)
    if len(runs) <= FEWEST_TEASERS:
        return False
    longest, second = sorted(runs, key=sum, reverse=True)[:2]
    story = longest if sum(longest) > 2 * sum(second) else own
    return len(story) < 2 and sum(story) <= LONGEST_TEASER


def _prose_length(block: Block) -> int:
    length = len(block.text.encode())  # a Chinese character says about as much as its three bytes would in English
    return length if block.main and block.kind in ("text", "cell", "item") and length >= PROSE_BLOCK_LENGTH else 0


def _is_headline(block: Block) -> bool:
    return block.main and block.kind in ("h1", "h2", "h3", "h4")


def _headline(page: HtmlPage) -> str:
    """A title has the paper's name before or after the headline, and an <h1> may be that name too."""
    title = page.head.first("og:title") or page.document.title
    longest_part = max(TITLE_PARTS.split(title), key=len)
    headings = [block.text for block in page.document.blocks if block.kind == "h1" and block.main]
    heading = max(headings, key=len, default="")
    is_in_title = heading.lower() in title.lower() and 2 * len(heading) > len(longest_part)
    return heading if is_in_title or 2 * len(longest_part) < len(heading) else longest_part


def _author(page: HtmlPage, facts: dict[str, Any]) -> str:
    declared = facts.get("author")
    by_id = {str(thing["@id"]): thing for thing in page.head.things if "@id" in thing}
    people = [
        by_id.get(str(person.get("@id")), person) if isinstance(person, dict) else person
        for person in (declared if isinstance(declared, list) else [declared])
    ]
    names = (_text_of(people), page.document.author, page.head.first("article:author", "dc.creator"))
    return next((name for name in names if name and "://" not in name), "") or _byline(page.document)


def _byline(document: Document) -> str:
    for block in [block for block in document.blocks if block.main][:BYLINE_WITHIN_BLOCKS]:
        name = match[1].strip(" ,") if (match := BYLINE.match(block.text[:200])) else ""
        if " " in name and name[0].isupper() and name.rpartition(" ")[2][0].isupper() and not name.endswith("."):
            return name
    return ""


def _text_of(value: Any) -> str:
    """JSON-LD gives a name as text, as a thing with a name, or as a list of either."""
    if isinstance(value, list):
        return ", ".join(filter(None, (_text_of(each) for each in value if not isinstance(each, list))))
    if isinstance(value, dict):
        value = value.get("name")
    return clean(unescape(value)) if isinstance(value, str) else ""
