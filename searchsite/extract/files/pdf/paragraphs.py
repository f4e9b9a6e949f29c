"""Paragraphs and headings. A PDF has only lines, so they are told from the layout."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from searchsite.extract.files.pdf.columns import columns_of
from searchsite.extract.files.pdf.hyphens import Hyphens
from searchsite.extract.files.pdf.pages import Page
from searchsite.extract.files.pdf.running_heads import running_heads
from searchsite.extract.files.pdf.spans import Row, Span, Table, joined
from searchsite.extract.files.pdf.tables import lines_and_tables

HEADING_SCALE = 1.15  # times the size of the body text
MAX_HEADING_LENGTH = 200
MAX_HEADING_LINES = 3
PARAGRAPH_GAP = 1.2  # times the usual distance of lines
SECTION_NUMBER = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.?\s+")
SENTENCE_ENDS = (".", "!", "?", ":", "。")
BULLETS = tuple("•◦▪■●‣☐☑")


@dataclass
class Paragraph:
    tag: str
    text: str = ""
    table: Table | None = None


class Layout:
    """What is usual in one PDF."""

    def __init__(self, pages: list[Page]) -> None:
        spans = [span for page in pages for rows in (page.rows, *page.turned) for row in rows for span in row]
        sizes, distances = Counter[float](), Counter[float]()
        for span in spans:
            sizes[span.size] += len(span.text) or sum(len(cell.lines) for row in span.table or () for cell in row)
        self._body_size = max(sizes, key=sizes.__getitem__, default=0)
        self._heading_sizes = sorted((size for size in sizes if size > HEADING_SCALE * self._body_size), reverse=True)
        self._pages, self._heads = pages, running_heads(pages, HEADING_SCALE * self._body_size)
        self._lines = [list(_lines_of(page, heads)) for page, heads in zip(pages, self._heads, strict=True)]
        for lines in self._lines:
            for before, line in pairwise(lines):
                if line.size and (distance := (line.y - before.y) / line.size) >= 1:
                    distances[round(distance, 1)] += len(before.text)
        self._line_distance = min(max(distances, key=distances.__getitem__, default=1.2), 2.5)
        self._has_bookmarks = sum(map(_has_a_bookmarked_line, pages, self._lines)) > 1
        self.hyphens = Hyphens(" ".join(span.text for span in spans))
        self._mend_page_breaks()

    def largest_text(self) -> str:
        """On the first page."""
        large = [run for run in self._runs(self._lines[0], {}) if self._is_large(run)] if self._lines else []
        return self._text(max(large, key=lambda run: run[0].size)) if large else ""

    def paragraphs(self, number: int) -> Iterator[Paragraph]:
        """Bookmarks name the headings where the file has them. Otherwise large type does."""
        page = self._pages[number]
        levels = {_heading_key(title): level for title, level in page.bookmarks}
        for run in self._runs(self._lines[number], levels):
            text = self._text(run)
            level = levels.pop(_heading_key(text), None) if levels and text else None
            if level is None and self._is_large(run):
                level = 4 if self._has_bookmarks else self._heading_sizes.index(run[0].size)
            yield Paragraph("p" if level is None else f"h{min(level + 2, 6)}", text, table=run[0].table)
        heads = (joined(page.rows[index]).text for index in sorted(self._heads[number]))
        yield from (Paragraph("nav", text) for text in (*heads, *page.comments))

    def _text(self, run: list[Span]) -> str:
        return self.hyphens.join(line.text for line in run)

    def _runs(self, lines: list[Span], headings: dict[str, int]) -> list[list[Span]]:
        runs: list[list[Span]] = []
        for line in lines:
            before = runs[-1][-1] if runs else None
            if before and self._continues(before, line) and not (headings and _heading_key(before.text) in headings):
                runs[-1].append(line)
            else:
                runs.append([line])
        return runs

    def _continues(self, before: Span, line: Span) -> bool:
        size = max(before.size, line.size, self._body_size)
        is_resized = before.size != line.size and size > HEADING_SCALE * self._body_size
        if is_resized or before.table or line.table or line.text.lstrip().startswith(BULLETS):
            return False
        has_ended = before.text.rstrip().endswith(SENTENCE_ENDS)
        if line.y - before.y < -size:  # at the top of the next column
            return not has_ended and line.text[:1].islower()
        is_indented = has_ended and size < line.left - before.left + 1 < 4 * size and before.right < line.right - size
        return line.y - before.y <= PARAGRAPH_GAP * self._line_distance * size and not is_indented

    def _is_large(self, run: list[Span]) -> bool:
        if run[0].size not in self._heading_sizes or len(run) > MAX_HEADING_LINES:
            return False
        return len(text := self._text(run)) <= MAX_HEADING_LENGTH and any(map(str.isalpha, text))

    def _mend_page_breaks(self) -> None:
        """A word that is broken at a page's end goes to the page on which it starts."""
        for lines, following in pairwise(filter(None, self._lines)):
            if (
                lines[-1].text.rstrip().endswith("-")
                and following[0].text[:1].isalnum()
                and following[0].size == lines[-1].size
            ):
                rest, _, others = following[0].text.partition(" ")
                lines[-1] = lines[-1]._replace(text=self.hyphens.join([lines[-1].text, rest]))
                following[0] = following[0]._replace(text=others)


def _lines_of(page: Page, heads: set[int]) -> Iterator[Span]:
    body: list[Row] = [row for index, row in enumerate(page.rows) if index not in heads]
    for rows in (body, *page.turned):
        for column in columns_of(rows):
            yield from lines_and_tables(column)


def _has_a_bookmarked_line(page: Page, lines: list[Span]) -> bool:
    titles = {_heading_key(bookmark.title) for bookmark in page.bookmarks}
    return bool(titles) and any(_heading_key(line.text) in titles for line in lines)


def _heading_key(text: str) -> str:
    """A bookmark often lacks the number that its heading has."""
    return re.sub(r"\W+", "", SECTION_NUMBER.sub("", text.strip()[: 2 * MAX_HEADING_LENGTH])).lower() or text
