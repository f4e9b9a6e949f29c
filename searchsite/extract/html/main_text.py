"""Where on a page its main text is, judged once all of its blocks are known. In doubt, text stays main."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import Final

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.blocks import Region, Walk
from searchsite.extract.html.boilerplate import LONGEST_NOTICE, hint_of, words_in
from searchsite.extract.html.head import Head
from searchsite.extract.html.visibility import sibling_of
from searchsite.text.documents import Block, as_block

MAX_WRAPPERS: Final = 3
SHORTEST_PROSE: Final = 50  # characters of a block, outside its links
SHORTEST_BODY: Final = 300
# The share of the page's text that an element around the headline must have, to be taken for all of it.
SHARE_OF_A_LANDMARK, SHARE_OF_A_DIV = 0.5, 0.8
BARE_PSEUDO_CLASS: Final = re.compile(r"""("[^"]*"|'[^']*'|\\.:?)|(?<![^\s,(>+~]):""")  # outside strings and escapes
ARTICLE_TYPE: Final = re.compile("Article|BlogPosting")
COMMENTS: Final = re.compile(r"comments?|commentlist|respond|replies|disqus")
BESIDE_AN_ARTICLE: Final = re.compile(
    r"related\w*|recommend\w*|popular|trending|teasers?|sidebar|widgets?|shar(?:e|ing)\w*"
    r"|subscri\w+|signup|newsletter|promo\w*|tags|modal|popup|footer|bio"
)


def walk_of(tree: LexborHTMLParser, head: Head, content: str, ignore: str, unstored: Sequence[LexborNode]) -> Walk:
    """A page on which the selector `content` finds no text is read like any other."""
    assert tree.root is not None
    chosen = [node for node in _select(tree, content) if node.text(strip=True)]
    ignored = [*_select(tree, ignore), *unstored]
    walk = Walk(tree.root, chosen, ignored)
    if chosen:
        return walk
    lengths = _unlinked_lengths(walk)
    wrappers: list[LexborNode] = []
    while len(wrappers) < MAX_WRAPPERS and (wrapper := _wrapper_of_the_text(walk, lengths)):
        wrappers.append(wrapper)
        walk = Walk(tree.root, (), ignored, wrappers)
        lengths = _unlinked_lengths(walk)
    types = [str(thing.get("@type")) for thing in head.things]
    is_article = head.first("og:type") == "article" or any(map(ARTICLE_TYPE.search, types))
    if (headline := _headline(walk.blocks, head.first("og:title") or head.title)) is not None:
        if is_article:
            _drop_what_is_beside(walk, lengths, headline)
        _drop_what_is_around(walk, lengths, headline, is_article)
    return walk


def _select(tree: LexborHTMLParser, selectors: str) -> list[LexborNode]:
    """The parser looks no further than an element's parent for ":is(a, b) c", but reads "*:is(a, b) c" right."""
    return tree.css(BARE_PSEUDO_CLASS.sub(lambda found: found[1] or "*:", selectors)) if selectors else []


def _unlinked_lengths(walk: Walk) -> list[int]:
    lengths = [len(block.text) for block in walk.blocks]
    for _, text, block, _ in walk.links:
        if block < len(lengths):
            lengths[block] = rest if (rest := lengths[block] - len(text)) > 0 else 0
    return lengths


def _running_totals(blocks: list[Block], lengths: list[int]) -> list[int]:
    """Of the main text before each block."""
    return [0, *accumulate([length if block.main else 0 for block, length in zip(blocks, lengths, strict=True)])]


def _prose(lengths: list[int]) -> list[int]:
    return [length if length >= SHORTEST_PROSE else 0 for length in lengths]


def _wrapper_of_the_text(walk: Walk, lengths: list[int]) -> LexborNode | None:
    """A class such as "sidebar" also names a layout that has one. Then most of the page's prose is in the element."""
    most, wrapper = 0, None
    for node, start, end, is_boilerplate in walk.regions:
        if is_boilerplate and (inside := sum(_prose(lengths[start:end]))) > most and hint_of(node):
            most, wrapper = inside, node
    if wrapper is None:
        return None
    outside = _running_totals(walk.blocks, _prose(lengths))[-1]
    is_large = most > outside if most > LONGEST_NOTICE else most > 2 * outside and hint_of(wrapper) == "menu"
    return wrapper if is_large else None


def _headline(blocks: list[Block], title: str) -> int | None:
    """The heading that the title repeats, else the longest h1."""
    headings = [(index, block) for index, block in enumerate(blocks) if block.kind in ("h1", "h2") and block.main]
    title = title.lower()
    named = [pair for pair in headings if 3 * len(pair[1].text) >= len(title) and pair[1].text.lower() in title]
    candidates = named or [pair for pair in headings if pair[1].kind == "h1"]
    return max(candidates, key=lambda pair: len(pair[1].text))[0] if candidates else None


def _drop_what_is_beside(walk: Walk, lengths: list[int], headline: int) -> None:
    """Comments, teasers and the like, known by their names. On other pages than articles they may be the point."""
    totals, end = _running_totals(walk.blocks, _prose(lengths)), 0
    for node, start, stop, is_boilerplate in sorted(walk.regions, key=lambda region: (region.start, -region.end)):
        if is_boilerplate or start < end or start <= headline < stop or not (name := _name_beside(*_names(node))):
            continue
        inside, before = totals[stop] - totals[start], totals[start] - totals[headline]
        if stop <= headline:
            could_be_the_body = 2 * inside > totals[-1]
        else:
            could_be_the_body = inside >= SHORTEST_BODY and before < (SHORTEST_BODY if name == "comments" else inside)
        if not could_be_the_body:
            _drop(walk.blocks, start, end := stop)


def _names(node: LexborNode) -> tuple[str, str]:
    """A section's id is made from its heading, and says nothing about its role."""
    classes = node.attributes.get("class") or ""
    return classes, "" if node.tag == "section" or "sect" in classes else node.id or ""


@lru_cache(maxsize=4096)
def _name_beside(classes: str, own_name: str) -> str:
    words = words_in(f"{classes} {own_name}")
    if any(map(COMMENTS.fullmatch, words)):
        return "comments"
    return "other" if any(map(BESIDE_AN_ARTICLE.fullmatch, words)) else ""


def _drop_what_is_around(walk: Walk, lengths: list[int], headline: int, is_article: bool) -> None:
    """All but the smallest element that has the headline and most of the text."""
    totals = _running_totals(walk.blocks, lengths)
    for region in walk.regions:  # inner ones come first
        if region.start <= headline < region.end and (inside := totals[region.end] - totals[region.start]):
            share = _share_needed(region, is_article)
            if share and (inside >= max(SHORTEST_BODY, share * totals[-1]) or _is_all_there_is(walk, lengths, region)):
                _drop(walk.blocks, 0, region.start)
                _drop(walk.blocks, region.end, len(walk.blocks))
                return


def _is_all_there_is(walk: Walk, lengths: list[int], region: Region) -> bool:
    """Whether it is <main>, and has only labels around it. A short page has less text than its menus."""
    outside = chain(range(region.start), range(region.end, len(lengths)))
    prose = [lengths[index] >= SHORTEST_PROSE and walk.blocks[index].main for index in outside]
    return _is_main(region.node) and not any(prose)


def _is_main(node: LexborNode) -> bool:
    return node.tag == "main" or node.attributes.get("role") == "main"


def _share_needed(region: Region, is_article: bool) -> float | None:
    node = region.node
    if _is_main(node):
        return SHARE_OF_A_LANDMARK
    following = sibling_of(node, "next")
    classes = node.attributes.get("class")
    is_one_of_many = following and (following.tag, following.attributes.get("class")) == (node.tag, classes)
    if not is_article or is_one_of_many or (following and following.tag in ("p", "pre", "table", "h2", "section")):
        return None
    return SHARE_OF_A_LANDMARK if node.tag == "article" else SHARE_OF_A_DIV if node.tag == "div" else None


def _drop(blocks: list[Block], start: int, end: int) -> None:
    blocks[start:end] = [as_block((*block[:3], False)) if block.main else block for block in blocks[start:end]]
