"""A news article: its headline, author and time, and its text without what surrounds it."""

import re
from dataclasses import replace
from datetime import datetime
from html import unescape
from typing import Any

from crawler.extract.html import HtmlPage
from searchsite.text.articles import article_odds, is_never_an_article
from searchsite.text.dates import date_in_url, parse_date
from searchsite.text.documents import MAX_TITLE_LENGTH, Block, Document
from searchsite.text.tokens import clean

ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
SITE_NAME = re.compile(r"\s+[|—–·-]\s+[^|—–·]{1,40}$")
PROSE_BLOCK_LENGTH = 80
LEAST_PROSE = 200


def read_article(page: HtmlPage, html: str, url: str, listed_at: datetime | None, now: datetime) -> Document | None:
    """None for a page that is no article. `listed_at` is the time that a feed gave for it."""
    head, document = page.head, page.document
    declared = [thing for thing in head.things if ARTICLE_TYPE.search(str(thing.get("@type")))]
    facts = declared[0] if len({str(thing.get("headline")) for thing in declared}) == 1 else {}
    only_time = head.other_times[0] if len(set(head.other_times)) == 1 else ""
    published = (
        parse_date(str(facts.get("datePublished", "")), now)
        or document.published
        or parse_date(only_time, now)
        or listed_at
        or date_in_url(url, now)
    )
    signs = head.first("og:type") == "article" or published is not None or article_odds(url, document.title) >= 0.5
    if is_never_an_article(url) or not (facts or (signs and _reads_like_a_story(document, dated=bool(published)))):
        return None
    headline = _text_of(facts.get("headline")) or _headline(page)
    author = _text_of(facts.get("author")) or document.author or head.first("article:author", "dc.creator")
    return replace(
        document,
        kind="news",
        title=headline[:MAX_TITLE_LENGTH],
        author="" if "://" in author else author[:MAX_TITLE_LENGTH],
        published=published,
        blocks=_story(document, html, headline),
    )


def _reads_like_a_story(document: Document, *, dated: bool) -> bool:
    """A section's front has as much text as a story, but in teasers, each under a linked headline."""
    linked = {mention.block for mentions in document.links.values() for mention in mentions if len(mention.text) > 15}
    teasers = sum(1 for place in linked if place < len(document.blocks) and _is_headline(document.blocks[place]))
    prose = [len(b.text) for b in document.blocks if b.main and b.kind == "text" and len(b.text) >= PROSE_BLOCK_LENGTH]
    return sum(prose) >= (PROSE_BLOCK_LENGTH if dated else LEAST_PROSE) and (teasers < 3 or len(prose) > 2 * teasers)


def _is_headline(block: Block) -> bool:
    return block.main and block.kind in ("h1", "h2", "h3", "h4")


def _headline(page: HtmlPage) -> str:
    title = page.head.first("og:title") or page.document.title
    headings = [block.text for block in page.document.blocks if block.kind == "h1" and block.main]
    in_title = [text for text in headings if title.lower().startswith(text.lower())]
    return next(iter(in_title), "") or SITE_NAME.sub("", title) or next(iter(headings), "")


def _text_of(value: Any) -> str:
    """JSON-LD gives a name as text, as a thing with a name, or as a list of either."""
    if isinstance(value, list):
        return ", ".join(filter(None, (_text_of(each) for each in value if not isinstance(each, list))))
    if isinstance(value, dict):
        value = value.get("name")
    return clean(unescape(value)) if isinstance(value, str) else ""


def _story(document: Document, html: str, headline: str) -> list[Block]:
    """The page's own blocks, as far as trafilatura finds them to be the story."""
    import trafilatura

    extracted = trafilatura.extract(html, include_comments=False, include_formatting=False, fast=True) or ""
    story = "".join(extracted.split())
    blocks = [block for block in document.blocks if block.main and block.text != headline]
    kept = [block for block in blocks if "".join(block.text.split()) in story]
    return kept if 2 * sum(len(block.text) for block in kept) >= len(story) > 0 else blocks
