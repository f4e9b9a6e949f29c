"""Links that make a browser scroll to given words: https://wicg.github.io/scroll-to-text-fragment/"""

import re
from itertools import islice
from typing import Final
from urllib.parse import quote

from searchsite.search.page_texts.excerpts import Position
from searchsite.search.page_texts.prepared_pages import PreparedPage

KINDS: Final = ("html", "news", "text")  # a browser shows the others in a viewer, or saves them
NEAR_THE_ANCHOR: Final = 300  # characters: so little text fits on any screen
FEWEST_WORDS, MOST_WORDS, LONGEST = 5, 12, 200
WORD: Final = re.compile(r"[^\s，。、：；]+[，。、：；]?")  # a match must end where a word does


def text_directive(page: PreparedPage, position: Position) -> str:
    """Empty where the section's anchor is near enough. A page that limits its snippets gives no words away."""
    if page.document.max_snippet is not None or _is_near_an_anchor(page, position):
        return ""
    place, offset = position
    line = page.blocks[place].text[offset : offset + LONGEST].strip().partition("\n")[0]
    ends = [word.end() for word in islice(WORD.finditer(line), MOST_WORDS) if word.end() < LONGEST - 1]
    if not ends:
        return ""
    for end in ends[min(FEWEST_WORDS, len(ends)) - 1 :]:
        if not page.has_earlier(line[:end], place, offset):  # the browser takes the first match
            return f"text={_quoted(line[:end])}"
    is_whole_block = line[: ends[-1]] == page.blocks[place].text[offset:]
    following = page.blocks[place + 1].text[:LONGEST] if is_whole_block and page.blocks[place + 1 : place + 2] else ""
    suffix = " ".join(following.partition("\n")[0].split()[:FEWEST_WORDS])
    return f"text={_quoted(line[: ends[-1]])},-{_quoted(suffix)}" if suffix else ""


def with_directive(link: str, directive: str) -> str:
    """A browser that does not find the words goes to the anchor."""
    return f"{link}{'' if '#' in link else '#'}:~:{directive}" if directive else link


def _is_near_an_anchor(page: PreparedPage, position: Position) -> bool:
    """Or near the top of the page. The anchor of an earlier paragraph is not trusted: it may be in a closed tab."""
    place, distance = position
    while distance <= NEAR_THE_ANCHOR and place:
        if page.blocks[place].anchor and (page.is_name[place] or place == position.place):
            return True
        place -= 1
        distance += max(len(page.blocks[place].text), NEAR_THE_ANCHOR // 8)  # a short block takes a line too
    return distance <= NEAR_THE_ANCHOR


def _quoted(text: str) -> str:
    return quote(text, safe="").replace("-", "%2D")
