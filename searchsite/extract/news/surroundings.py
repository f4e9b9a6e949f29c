"""What has a date of its own on an article's page: the masthead, teasers, comments, and the story's sentences."""

import re
from collections.abc import Iterator
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.visibility import lineage
from searchsite.text.documents import HEADINGS
from searchsite.text.urls import parts_of, resolve
from searchsite.text.urls.articles import article_odds

OTHER_TAGS = ("aside", "nav", "figcaption", "script", "style", "select", "noscript", "template")
OTHER_NAMES = re.compile(
    r"related|comment(?!ary)|teaser|recommend|sidebar|\bmore\b|popular|masthead|\btoday|current-?date|ticker|caption"
    r"|(?:site|top)[-_]?(?:header|footer|bar)",
    re.IGNORECASE,
)
PUBLISHED = re.compile(r"^by\b|post|publi|veröffentlicht", re.IGNORECASE)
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
FEWEST_WORDS_IN_A_SENTENCE = 7
SHORTEST_HEADLINE, SHORTEST_PARAGRAPH, LONGEST_TEASER = 3, 20, 120  # words


def keep_only_the_article(tree: LexborHTMLParser, heading: LexborNode | None, url: str) -> None:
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
        if box.tag == "p" and is_a_sentence(text) and not is_a_dateline:
            return box
        if _follows_a_heading_of_others(box):
            return box
        if len(text.split()) > LONGEST_TEASER:
            return None
        if any(_leads_to_a_story(link, url) for link in box.css("a[href]")):
            return box
        # A byline comes before the story, and a line at its end has no words or picture of its own.
        has_own_words = any(is_a_sentence(each.text().strip(), fewest=3) for each in box.css("p, blockquote"))
        if (
            (has_own_words or box.css_first("a[href] img"))
            and _follows_paragraphs(box, around)
            and not PUBLISHED.search(text)
        ):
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


def is_a_sentence(text: str, fewest: int = FEWEST_WORDS_IN_A_SENTENCE) -> bool:
    """A byline may end in a point too, as in "4:05 p.m."."""
    return len(text.split()) >= fewest and bool(SENTENCE_END.search(text)) and not BYLINE_START.match(text)
