"""The part of a page that explains a match: its section, and a few whole sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from searchsite.search.page_texts.excerpts import Position, excerpt_at
from searchsite.search.page_texts.folded_texts import Flags
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.page_texts.sentences import sentences_of
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.text.analysis.tokens import fold, lower
from searchsite.text.documents import HEADINGS, NAMING, Block, Document

ENOUGH, MOST = 140, 300  # characters
LONGEST_SECTION: Final = 2000
MUCH_MORE: Final = 1.15
BLOCKS_READ: Final = 8
MOST_COUNTED: Final = 100  # of the query's words, so that twice their count fits into a byte
LONGEST_BLOCK_READ: Final = 5000
FOR_NAVIGATION: Final = 0.3
KIND_WORTH: Final = {"term": 1.5, "code": 0.8, "cell": 0.9, "alt": 0.7, "item": 0.9} | dict.fromkeys(HEADINGS, 1.4)


@dataclass
class Snippet:
    text: str
    highlights: list[Span]
    anchor: str = ""
    section: str = ""
    passage: str = ""
    position: Position | None = None  # None for the page's opening


def snippet_at(page: PreparedPage, highlighter: Highlighter, position: Position, length: int = MOST) -> Snippet:
    """From the sentence or row that was chosen for a question."""
    limit = page.document.max_snippet
    text = " ".join(excerpt_at(page, position, min(length, limit or length)).split())
    passage = _section_text(page.blocks, position.place, highlighter)
    snippet = Snippet(text, highlighter.spans(text), *_section(page, position.place), passage, position)
    return snippet if limit is None else _cut(snippet, limit)


def snippet_in(
    page: PreparedPage,
    highlighter: Highlighter,
    plain_query: str,
    passage: range | None = None,
    by_meaning: bool = False,
) -> Snippet:
    """From the blocks of `passage`, if that is given; else from wherever the query's words stand best."""
    document, quotable, blocks = page.document, page.quotable, page.blocks
    query = fold(lower(plain_query))
    first = place = None if by_meaning else _best_block(page, highlighter, query)
    # A page that has changed since it was indexed may have other blocks there, or none.
    chosen = [block for block in document.blocks[passage.start : passage.stop] if block.main] if passage else []
    # A passage's score counts the title's words too, so a block elsewhere may have much more of the query.
    rival = 0 if place is None or not chosen else _worth(blocks[place : place + 1], highlighter)
    if passage and chosen and quotable is document and rival <= MUCH_MORE * _worth(chosen, highlighter):
        first = sum(block.main for block in document.blocks[: passage.start])
        place = _best_block(page, highlighter, query, range(first, first + len(chosen))) or first
    if first is None or place is None:
        opening = _opening(quotable)
        snippet = Snippet(opening, highlighter.spans(opening), passage=_section_text(blocks, 0, highlighter))
    else:
        text = _text_at(page, place, highlighter)
        snippet = Snippet(text, highlighter.spans(text), *_section(page, place))
        snippet.passage = _section_text(blocks, first, highlighter)
        snippet.position = Position(place, max(0, blocks[place].text.find(text.lstrip("…")[:30])))
    return snippet if document.max_snippet is None else _cut(snippet, document.max_snippet)


def _worth(blocks: list[Block], highlighter: Highlighter) -> float:
    found = [each for block in blocks for each in highlighter.find(_around_first(block.text, highlighter))]
    return highlighter.worth_of(found)


def _cut(snippet: Snippet, length: int) -> Snippet:
    text = snippet.text if len(snippet.text) <= length else snippet.text[: length + 1].rpartition(" ")[0]
    highlights = [span for span in snippet.highlights if span[1] <= len(text)]
    return Snippet(text, highlights, snippet.anchor, snippet.section if length else "", text, snippet.position)


def _section_text(blocks: list[Block], place: int, highlighter: Highlighter) -> str:
    """From the heading or term above the block, if that is near, to the next."""
    start, length = place, 0
    while start > 0 and blocks[start].kind not in NAMING and (length := length + len(blocks[start - 1].text)) < MOST:
        start -= 1
    texts: list[str] = []
    length, has_body = 0, False
    for n, block in enumerate(blocks[start : place + 200], start):
        if n > place and (length >= LONGEST_SECTION // 2 or (has_body and block.kind in NAMING)):
            break
        texts.append(_around_first(block.text, highlighter, LONGEST_SECTION))
        length, has_body = length + len(block.text), block.kind not in NAMING
    return "\n".join(texts)


def _text_at(page: PreparedPage, place: int, highlighter: Highlighter) -> str:
    blocks = page.blocks
    row = page.row_at(place) if blocks[place].kind == "cell" else None
    if row and row.cells and highlighter.find(text := excerpt_at(page, Position(place), MOST)):
        return text.replace("\n", " · ")
    section = _section(page, place)[1] if blocks[place].kind in HEADINGS else ""
    if blocks[place].kind in HEADINGS and (following := _text_from(blocks, place + 1)):
        # The heading is shown anyway, as the title or the section, so it opens the snippet only as a last resort.
        text = _excerpt(following, highlighter, from_start=True)
        if not highlighter.find(text) and highlighter.find(blocks[place].text):
            elsewhere = "" if section else _best_prose(page, highlighter)
            own = _text_from(blocks, place)
            with_heading = own if own != blocks[place].text else f"{own} · {following}"
            text = elsewhere or _excerpt(with_heading, highlighter, from_start=True)
    elif blocks[place].kind in NAMING or len(blocks[place].text) < 40:
        text = _excerpt(_text_from(blocks, place), highlighter, from_start=len(blocks[place].text) < MOST)
    else:
        text = _excerpt(" ".join(blocks[place].text.split()), highlighter)
    return text


def _best_block(
    page: PreparedPage, highlighter: Highlighter, query: str, among: range | None = None, *, only_prose: bool = False
) -> int | None:
    flags, whole = highlighter.flags_in(page.folded), page.flags_of_whole(query)
    best, best_score = None, 0.0
    places = _by_promise(page, list(flags.values())[:MOST_COUNTED], whole, among or range(len(page.blocks)))
    if only_prose:
        places = filter(lambda place: _is_prose(page.blocks[place]), places)
    for read, place in enumerate(places):
        block = page.blocks[place]
        if best is not None and read >= BLOCKS_READ:
            break
        worth, for_whole = KIND_WORTH.get(block.kind, 1), 1 + 0.3 * (whole >> 8 * place & 1)
        is_bounded = best is not None and block.kind not in NAMING
        if is_bounded and highlighter.most_worth_at(flags, place) * worth * for_whole <= best_score:
            continue
        found = highlighter.find(_around_first(block.text, highlighter))
        score = highlighter.worth_of(found) * worth
        if block.kind in NAMING:  # the nearer it comes to being the query, the better
            score *= 1 + sum(end - start for start, end, _ in found) / len(block.text.partition("(")[0] or "(")
        elif block.kind == "text" and len(block.text) < 40:
            score *= 0.8
        if score * for_whole > best_score and not block.anchor and page.is_navigation(place):
            score *= FOR_NAVIGATION
        if (score := score * for_whole) > best_score:
            best, best_score = place, score
    return best


def _by_promise(page: PreparedPage, words: list[Flags], whole: Flags, among: range) -> Iterator[int]:
    """The blocks that may have a word. Those with the most come first, and of these the names."""
    counts = sum(words)
    promises = (2 * (counts + whole) + int.from_bytes(page.is_name, "little")).to_bytes(len(page.blocks), "little")
    for promise in range(2 * len(words) + 3, 1, -1):
        place = among.start - 1
        while (place := promises.find(promise, place + 1, among.stop)) >= 0:
            if promise > 3 or counts >> 8 * place & 255:
                yield place


def _is_prose(block: Block) -> bool:
    return block.kind not in HEADINGS and len(block.text) >= 40


def _best_prose(page: PreparedPage, highlighter: Highlighter) -> str:
    place = _best_block(page, highlighter, "", only_prose=True)
    return "" if place is None else _excerpt(" ".join(page.blocks[place].text.split()), highlighter)


def _around_first(text: str, highlighter: Highlighter, length: int = LONGEST_BLOCK_READ) -> str:
    """A plain-text page may be one block of megabytes."""
    if len(text) <= length:
        return text
    step = length // 2
    starts = range(0, len(text), step)
    most = max(starts, key=lambda start: highlighter.may_be_in(fold(lower(text[start : start + step + 100]))))
    return text[max(0, most - step // 2) : most + step + step // 2]


def _section(page: PreparedPage, place: int) -> tuple[str, str]:
    """The anchor of the innermost section that has one, and the heading or defined term that the block stands under.

    The page's own heading is no section: a match there links to the top.
    """
    anchor, section, level = "", "", "h7"
    for block in page.landmarks_above(place):
        is_heading = block.kind in HEADINGS
        if (is_heading and block.kind >= level) or (not is_heading and level != "h7"):
            continue  # part of an earlier section, not of one around this
        if is_heading or (block.kind == "term" and (block.anchor or block is page.blocks[place])):
            section = section or block.text[:MOST]
        if (anchor := anchor or block.anchor) and (section or not anchor.startswith("page=")):
            break  # a PDF's page is no section, so its name is looked for further up
        level = block.kind if is_heading else level
    return anchor, section


def _text_from(blocks: list[Block], place: int) -> str:
    text = ""
    for block in blocks[place : place + 12]:
        if len(text) >= ENOUGH or (text and block.kind in HEADINGS):
            break
        if (block.kind != "alt" and block.kind not in HEADINGS) or block is blocks[place]:
            joint = " " if not text or text[-1] in ".!?:。" else " · "
            text = f"{text}{joint}{' '.join(block.text[: 2 * MOST].split())}".strip()
    return text


def _opening(document: Document) -> str:
    text = (
        document.description
        or next((b.text for b in document.blocks if b.main and b.kind == "text" and len(b.text) >= 60), "")
        or next((block.text for block in document.blocks if block.main), "")
    )
    return _joined(sentences_of(" ".join(text[: 2 * MOST].split())), 0, 0)


def _excerpt(text: str, highlighter: Highlighter, *, from_start: bool = False) -> str:
    sentences = sentences_of(_around_first(text, highlighter))
    if from_start:
        return _joined(sentences, 0, 0)
    found = [highlighter.find(sentence) for sentence in sentences]
    best = max(range(len(sentences)), key=lambda n: highlighter.worth_of(found[n]))
    rarest = max(found[best], key=lambda each: highlighter.worth(each[2]), default=(0, 0, ""))
    return _joined(sentences, best, rarest[0])


def _joined(sentences: list[str], first: int, offset: int) -> str:
    """Whole sentences from `first` on. One that is too long alone is cut at words, around the offset."""
    text = sentences[first]
    if len(text) > MOST:
        start = text.rfind(" ", 0, offset - MOST // 3) + 1 if offset > MOST // 2 else 0
        start = start if offset - start < MOST - 40 else offset - MOST // 3
        part = text[start : start + MOST]
        is_cut = start + MOST < len(text)
        part = part.rpartition(" ")[0] if is_cut and " " in part[-40:] else part
        return f"{'…' if start else ''}{part.strip()}{'…' if is_cut else ''}"
    for sentence in sentences[first + 1 :]:
        if len(text) >= ENOUGH or len(text) + len(sentence) > MOST:
            break
        text += sentence
    return text.strip()
