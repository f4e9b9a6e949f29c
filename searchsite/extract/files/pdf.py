"""A PDF as HTML. It has only lines, so paragraphs, headings and running heads are told from their layout."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from searchsite.extract.files import Converted
from searchsite.extract.files.pdf_text import Line, Link, Page, load

HEADING_SCALE = 1.15  # times the size of the body text
MAX_HEADING_LENGTH = 200
MAX_HEADING_LINES = 3
PARAGRAPH_GAP = 1.2  # times the usual distance of lines
MIN_RUNNING_HEADS = 3
SECTION_NUMBER = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.?\s+")
DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")


@dataclass
class Paragraph:
    tag: str
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text.strip() for line in self.lines)


def convert(body: bytes) -> Converted:
    pages, metadata = load(body)
    layout = Layout(pages)
    html = "".join(_html(number, layout.paragraphs(page), page.links) for number, page in enumerate(pages, 1))
    dates = (DATE.match(metadata.get(name, "")) for name in ("CreationDate", "ModDate"))
    created, modified = ("-".join(date.groups()) if date else "" for date in dates)
    largest = layout.largest_text(pages[0]) if pages else ""
    return Converted(html, metadata.get("Title", ""), metadata.get("Author", ""), created, modified, "", largest)


class Layout:
    """What is usual in one PDF."""

    def __init__(self, pages: list[Page]) -> None:
        sizes, distances = Counter[float](), Counter[float]()
        for page in pages:
            for before, line in zip([None, *page.lines], page.lines, strict=False):
                sizes[line.size] += len(line.text)
                if before and line.size and (distance := (before.last_y - line.first_y) / line.size) >= 1:
                    distances[round(distance, 1)] += len(before.text)
        self._body_size = max(sizes, key=sizes.__getitem__, default=0)
        self._line_distance = min(max(distances, key=distances.__getitem__, default=1.2), 2.5)
        self._heading_sizes = sorted((size for size in sizes if size > HEADING_SCALE * self._body_size), reverse=True)
        self._has_bookmarks = sum(map(_has_a_bookmarked_line, pages)) > 1
        edges = Counter(key for page in pages for key in {_repeat_key(line) for line in _edges(page)})
        self._running_heads = {key for key, count in edges.items() if count >= max(MIN_RUNNING_HEADS, len(pages) / 3)}

    def largest_text(self, page: Page) -> str:
        large = [each for each in self._runs(page.lines) if self._is_large(each)]
        return max(large, key=lambda each: each.lines[0].size).text if large else ""

    def paragraphs(self, page: Page) -> Iterator[Paragraph]:
        """Bookmarks name the headings where the file has them. Otherwise large type does."""
        heads = [line for line in _edges(page) if _repeat_key(line) in self._running_heads]
        heads = [line for line in heads if line.size not in self._heading_sizes and len(page.lines) > 2]
        levels = {_heading_key(title): level for title, level in page.bookmarks}
        for paragraph in self._runs([line for line in page.lines if line not in heads], levels):
            if (level := levels.pop(_heading_key(paragraph.text), None)) is None and self._is_large(paragraph):
                level = 4 if self._has_bookmarks else self._heading_sizes.index(paragraph.lines[0].size)
            yield paragraph if level is None else Paragraph(f"h{min(level + 2, 6)}", paragraph.lines)
        yield from (Paragraph("nav", [line]) for line in heads)

    def _runs(self, lines: list[Line], headings: dict[str, int] | None = None) -> list[Paragraph]:
        runs: list[Paragraph] = []
        for line in lines:
            before = runs[-1].lines[-1] if runs else None
            if before and self._continues(before, line) and not (headings and _heading_key(before.text) in headings):
                runs[-1].lines.append(line)
            else:
                runs.append(Paragraph("p", [line]))
        return runs

    def _continues(self, before: Line, line: Line) -> bool:
        if before.size != line.size and max(before.size, line.size) > HEADING_SCALE * self._body_size:
            return False
        size = max(before.size, line.size, self._body_size)
        return -size < before.last_y - line.first_y <= PARAGRAPH_GAP * self._line_distance * size

    def _is_large(self, paragraph: Paragraph) -> bool:
        is_short = len(paragraph.lines) <= MAX_HEADING_LINES and len(paragraph.text) <= MAX_HEADING_LENGTH
        return paragraph.lines[0].size in self._heading_sizes and is_short and any(map(str.isalpha, paragraph.text))


def _has_a_bookmarked_line(page: Page) -> bool:
    titles = {_heading_key(bookmark.title) for bookmark in page.bookmarks}
    return bool(titles) and any(_heading_key(line.text) in titles for line in page.lines)


def _edges(page: Page) -> list[Line]:
    """Its highest and its lowest line."""
    by_height = sorted(page.lines, key=lambda line: line.first_y)
    return by_height[:1] + by_height[1:][-1:]


def _repeat_key(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "", line.text), round(line.first_y)


def _heading_key(text: str) -> str:
    """A bookmark often lacks the number that its heading has."""
    return re.sub(r"\W+", "", SECTION_NUMBER.sub("", text.strip()[: 2 * MAX_HEADING_LENGTH])).lower() or text


def _html(number: int, paragraphs: Iterator[Paragraph], links: list[Link]) -> str:
    """A browser opens a PDF at #page=N."""
    place = f' id="page={number}"' if number > 1 else ""
    pieces, unplaced = [], links
    for paragraph in paragraphs:
        text, unplaced = _linked(paragraph.text, unplaced)
        pieces.append(f"<{paragraph.tag}{place if paragraph.tag.startswith('h') else ''}>{text}</{paragraph.tag}>")
    pieces += (f'<a href="{escape(link.href)}"></a>' for link in unplaced)
    return f"<section{place}>{''.join(pieces)}</section>"


def _linked(text: str, links: list[Link]) -> tuple[str, list[Link]]:
    """The text as HTML with the links that are in it, and the other links."""
    html, others = "", []
    for link in links:
        if link.text and link.text in text:
            before, _, text = text.partition(link.text)
            html += f'{escape(before)}<a href="{escape(link.href)}">{escape(link.text)}</a>'
        else:
            others.append(link)
    return html + escape(text), others
