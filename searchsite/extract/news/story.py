"""An article's text, without what surrounds it.

trafilatura finds the story. The page's markup then corrects it: a publishing system puts all of a story's paragraphs
into boxes of one style, so those boxes show what was missed, and where the story ends.
"""

import re
import warnings
from collections import Counter
from dataclasses import replace
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.visibility import lineage
from searchsite.text.documents import HEADINGS, Block, Document
from searchsite.text.documents.layout import narrowed

ADVERTISEMENT_ID = re.compile(r"(?:^|[-_])(?:ad|advert\w*|adslot|dfp|taboola|outbrain)(?:[-_\d]|$)", re.IGNORECASE)
ADVERTISEMENT_CLASS = re.compile(r"(?:^|\s)(?:ads?|advert\w*|sponsor\w*|promo)(?:[-_\s]|$)", re.IGNORECASE)
MOST_AD_PARAGRAPHS = 3
TEXT_TAGS = ("p", "h2", "h3", "h4", "h5", "ul", "ol", "dl", "blockquote", "pre", "table")
PARAGRAPH, LINE = 60, 15  # letters, at least
LONG_TEXT = 80  # characters
MOSTLY_LINKED, ALL_LINKED = 0.5, 0.75


def story_of(document: Document, html: str, headline: str, is_selected: bool) -> Document:
    """The page's own blocks that are the story. `is_selected` says that the site's `content` chose its main text."""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS, for downloads that it never makes here
        import trafilatura

    tree = _without_advertisements(html)
    found = _letters(trafilatura.extract(tree.html, include_comments=False, include_formatting=False, fast=True) or "")
    blocks = {place: each for place, each in enumerate(document.blocks) if each.kind != "alt" and each.text != headline}
    letters = {place: _letters(block.text) for place, block in blocks.items()}
    # A short text such as "Share" is found in any story, so only a paragraph can overrule the page's own split.
    may_be = (
        place for place, block in blocks.items() if block.main or (not is_selected and len(block.text) >= LONG_TEXT)
    )
    places = {place for place in may_be if letters[place] in found}
    if not 2 * sum(len(letters[place]) for place in places) >= len(found) > 0:
        places = {place for place, block in blocks.items() if block.main}
    kept = sorted(_corrected(places, blocks, letters, Markup(tree, found)) or places)
    story = [blocks[place]._replace(main=True) for place in kept]
    return replace(document, blocks=story, layout=narrowed(document.layout, kept), repeated=[])


class Markup:
    """Texts are letters alone, so that a block can be looked for in them."""

    def __init__(self, tree: LexborHTMLParser, story: str) -> None:
        tree.strip_tags(["script", "style", "noscript", "template", "svg"])
        paragraphs = [(node.parent, _letters(node.text()), _style_of(node.parent)) for node in tree.css("p")]
        styles = Counter[object]()
        for _, text, style in paragraphs:
            styles[style] += len(text) if len(text) >= PARAGRAPH and text in story else 0
        commonest = [style for style, length in styles.most_common(1) if length]
        boxes = {box.mem_id: box for box, _, style in paragraphs if box and style in commonest}.values()
        self.whole = _letters(tree.body.text()) if tree.body else ""
        self.in_boxes = " ".join(_letters(box.text()) for box in boxes)
        self.running_text = " ".join(_letters(n.text()) for box in boxes for n in box.iter() if n.tag in TEXT_TAGS)
        self.linked: dict[str, float] = {}  # the share of a text that leads to other pages
        for node in tree.css("p, li, h2, h3, h4, h5, h6, a"):
            if (links := node.css("a[href]:not([href^='#'])")) and (text := _letters(node.text())):
                self.linked[text] = sum(len(_letters(link.text())) for link in links) / len(text)


def _corrected(places: set[int], blocks: dict[int, Block], letters: dict[int, str], markup: Markup) -> set[int]:
    def paragraphs() -> list[int]:
        return [place for place in places if len(letters[place]) > PARAGRAPH and blocks[place].kind not in HEADINGS]

    def linked(place: int) -> float:
        return markup.linked.get(letters[place], 0) if len(letters[place]) > LINE else 0

    running = {place for place, text in letters.items() if text and text in markup.running_text}
    addable = {place for place in blocks if blocks[place].main and markup.linked.get(letters[place], 0) < MOSTLY_LINKED}
    places = places | (running & addable)

    boxed = {place for place in places if len(letters[place]) > LINE and letters[place] in markup.in_boxes}
    is_boxed = 2 * sum(len(letters[place]) for place in boxed) > sum(len(letters[place]) for place in places)
    if is_boxed:
        end = max(boxed | (places & running))
        places = {place for place in places if place <= end}

    places = {
        place for place in places if blocks[place].kind != "text" or linked(place) <= ALL_LINKED
    }  # "Read more: …"
    if not (own := paragraphs()):
        return places
    first, last = min(own), max(own)
    # trafilatura loses subheadings, lists and tables. A paragraph beside the running text is more often a promotion.
    inner = (place for place in addable if first < place < last and (blocks[place].kind != "text" or not is_boxed))
    places |= {place for place in inner if letters[place] in markup.whole}
    edges = {place for place in running if place < first or blocks[place].kind not in HEADINGS}
    return {place for place in places if first <= place <= last or place in edges}


def _without_advertisements(html: str) -> LexborHTMLParser:
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css("div, aside, ins, section, p")):
        is_named = ADVERTISEMENT_ID.search(node.id or "") or ADVERTISEMENT_CLASS.search(node.attrs.get("class") or "")
        if is_named and not node.css_first("h1, h2, article, main") and len(node.css("p")) <= MOST_AD_PARAGRAPHS:
            node.decompose()
    return tree


def _style_of(box: LexborNode | None) -> object:
    """The tags and first classes of it and the two around it, without the numbers that tell one box from the next."""
    classes = ((node.tag, re.sub(r"\d+", "", node.attributes.get("class") or "")) for node in islice(lineage(box), 3))
    return tuple((tag, *names.split()[:1]) for tag, names in classes)


def _letters(text: str) -> str:
    """The two extractors space and mark a text differently."""
    return re.sub(r"\W+", "", text)
