"""A news article: its headline, author and time, and its text without what surrounds it."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html import HtmlPage
from searchsite.text.dates import date_in_url, parse_date
from searchsite.text.documents import MAX_TITLE_LENGTH, Block, Document
from searchsite.text.tokens import clean
from searchsite.text.urls.articles import article_odds, is_never_an_article

ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
TITLE_PARTS = re.compile(r"\s+[|—–·-]\s+")
BYLINE = re.compile(r"(?i:by|von|par|por|door) ([^\d|·•—–]{3,60}?)(?: ?[|·•—–]|,? on |,? \d|$)")
BYLINE_WITHIN_BLOCKS = 4
ABOUT_OTHER_PAGES = re.compile(r"related|comment|teaser|recommend|sidebar|more|popular")
ADVERTISEMENT_ID = re.compile(r"(?:^|[-_])(?:ad|advert\w*|adslot|dfp|taboola|outbrain)(?:[-_\d]|$)", re.IGNORECASE)
PROSE_BLOCK_LENGTH = 80
LEAST_PROSE = 200


def read_article(page: HtmlPage, html: str, url: str, listed_at: datetime | None, now: datetime) -> Document | None:
    """None for a page that is no article. `listed_at` is the time that a feed gave for it."""
    if is_never_an_article(url):
        return None
    head, document, tree = page.head, page.document, LexborHTMLParser(html)
    facts = _facts(page)
    published = (
        parse_date(str(facts.get("datePublished", "")), now)
        or document.published
        or parse_date(_own_time(tree), now)
        or listed_at
        or date_in_url(url, now)
    )
    headline = _text_of(facts.get("headline")) or _headline(page)
    signs = head.first("og:type") == "article" or published is not None or article_odds(url, headline) >= 0.5
    if not (facts or (signs and _reads_like_a_story(document, dated=bool(published)))):
        return None
    return replace(
        document,
        kind="news",
        title=headline[:MAX_TITLE_LENGTH],
        author=_author(page, facts)[:MAX_TITLE_LENGTH],
        published=published,
        blocks=_story(document, tree, headline),
    )


def _facts(page: HtmlPage) -> dict[str, Any]:
    """What JSON-LD says of this article. A section's front may describe the stories that it lists."""
    declared = [thing for thing in page.head.things if ARTICLE_TYPE.search(str(thing.get("@type")))]
    if len({str(thing.get("headline")) for thing in declared}) != 1:
        return {}
    is_its_own = _text_of(declared[0].get("headline")).lower() == _headline(page).lower()
    return declared[0] if is_its_own or not _is_a_front(page.document) else {}


def _reads_like_a_story(document: Document, *, dated: bool) -> bool:
    return sum(_prose(document)) >= (PROSE_BLOCK_LENGTH if dated else LEAST_PROSE) and not _is_a_front(document)


def _is_a_front(document: Document) -> bool:
    """A section's front has as much text as a story, but in teasers, each under a linked headline."""
    linked = {mention.block for mentions in document.links.values() for mention in mentions if len(mention.text) > 15}
    teasers = sum(1 for place in linked if place < len(document.blocks) and _is_headline(document.blocks[place]))
    return teasers >= 3 and len(_prose(document)) <= 2 * teasers


def _prose(document: Document) -> list[int]:
    return [len(b.text) for b in document.blocks if b.main and b.kind == "text" and len(b.text) >= PROSE_BLOCK_LENGTH]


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


def _own_time(tree: LexborHTMLParser) -> str:
    """The one <time> that is neither an update's, nor a comment's, nor that of a story that the page links to."""
    heading = tree.css_first("article h1, main h1") or tree.css_first("h1")
    around = {node.mem_id for node in _ancestors(heading)}
    times = {
        time.attributes.get("datetime") or time.text()
        for time in tree.css("time")
        if not re.search("modif|update", str(time.attributes).lower())
        and not any(_is_about_another_page(node) for node in _ancestors(time) if node.mem_id not in around)
    }
    return times.pop() if len(times) == 1 else ""


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node and (node := node.parent) and node.tag not in ("body", "html"):
        yield node


def _is_about_another_page(node: LexborNode) -> bool:
    is_teaser = node.tag == "article" and bool(node.css_first("h2 a, h3 a, a h2, a h3"))
    names = f"{node.attributes.get('class')} {node.id}".lower()
    return is_teaser or node.tag in ("aside", "nav") or bool(ABOUT_OTHER_PAGES.search(names))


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


def _story(document: Document, tree: LexborHTMLParser, headline: str) -> list[Block]:
    """The page's own blocks, as far as trafilatura finds them to be the story."""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS, for downloads that it never makes here
        import trafilatura

    for node in reversed(tree.css("div[id], aside[id], ins[id]")):
        if ADVERTISEMENT_ID.search(node.id or "") and not node.css_first("h1, h2, article, main"):
            node.decompose()
    extracted = trafilatura.extract(tree.html, include_comments=False, include_formatting=False, fast=True) or ""
    story = "".join(extracted.split())
    blocks = [block for block in document.blocks if block.main and block.text != headline]
    kept = [block for block in blocks if "".join(block.text.split()) in story]
    return kept if 2 * sum(len(block.text) for block in kept) >= len(story) > 0 else blocks
