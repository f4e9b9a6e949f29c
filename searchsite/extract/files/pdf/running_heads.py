"""Headers and footers: the rows at a page's top and foot that belong to the page, and not to its text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from searchsite.extract.files.pdf.pages import Page
from searchsite.extract.files.pdf.spans import Row

MAX_ROWS = 3
ZONE = 0.2  # of a page's height, at either end
MARGIN = 0.065  # no text of a page's own stands so near its edge
GAP = 1.6  # ems between baselines, which sets them off
NUMBER = re.compile(r"\d{1,5}")
PAGE_NUMBER = re.compile(r"\W*(?:\w+ )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:/|\w{2,3}) ?\d{1,4})?\W*")


def running_heads(pages: list[Page], largest_size: float) -> list[set[int]]:
    """For each page, the indexes of those rows. Type above `largest_size` is a heading, however often it comes."""
    edges = [[[n for n in end if page.rows[n][0].size <= largest_size] for end in _ends(page)] for page in pages]
    keys = [
        {n: _keys(page.rows[n], number) for end in ends for n in end}
        for number, (page, ends) in enumerate(zip(pages, edges, strict=True))
    ]
    counts = Counter(key for of_page in keys for key in set().union(*of_page.values()))
    least = max(2, min(len(pages) / 3, 4))
    found = []
    for page, ends, of_page in zip(pages, edges, keys, strict=True):
        heads = set()
        for end in ends:
            for index in end:
                if not (any(counts[key] >= least for key in of_page[index]) or _is_plainly_one(page, index)):
                    break
                heads.add(index)
        found.append(heads)
    return found


def _ends(page: Page) -> Iterator[list[int]]:
    """At the top and at the foot, from the edge inwards: the few rows that a gap parts from the rest."""
    rows = page.rows
    for inwards in (range(len(rows)), range(len(rows) - 1, -1, -1)):
        end: list[int] = []
        for count, (index, following) in enumerate(pairwise(inwards[: MAX_ROWS + 1]), 1):
            span = rows[index][0]
            if span.table or ZONE < span.y / page.height < 1 - ZONE or (span.y < page.height / 2) != (inwards.step > 0):
                break
            if abs(rows[following][0].y - span.y) > GAP * span.size and not _is_in_a_table(
                rows[index], rows[following]
            ):
                end = list(inwards[:count])
        yield end


def _is_in_a_table(row: Row, following: Row) -> bool:
    return len(row) == len(following) > 1 and abs(following[0].y - row[0].y) < 2 * GAP * row[0].size


def _keys(row: Row, page_number: int) -> set[tuple[object, int]]:
    """What comes again on other pages: the words, or a number that counts the pages beside a chapter's name."""
    text, y = " ".join(span.text.strip() for span in row), round(row[0].y / 4)
    ends = (word for word in (text.partition(" ")[0], text.rpartition(" ")[2]) if NUMBER.fullmatch(word))
    is_numbered = len(row) > 1 or NUMBER.fullmatch(text)
    words = NUMBER.sub("", text) if len(NUMBER.findall(text)) < 2 or len(text) < 100 else text
    return {(words, y), *((int(word) - page_number, y) for word in ends if is_numbered)}


def _is_plainly_one(page: Page, index: int) -> bool:
    """A file of one page repeats nothing."""
    span = (row := page.rows[index])[0]
    is_a_number = len(row) == 1 and span.y > page.height * 0.88 and PAGE_NUMBER.fullmatch(span.text.strip())
    is_an_artifact = any(top <= span.y - span.size / 4 <= bottom for top, bottom in page.artifacts)
    is_small = span.size < page.rows[len(page.rows) // 2][0].size
    is_in_the_margin = span.y > (1 - MARGIN) * page.height or (is_small and span.y < MARGIN * page.height)
    return bool(is_a_number or is_an_artifact or is_in_the_margin)
