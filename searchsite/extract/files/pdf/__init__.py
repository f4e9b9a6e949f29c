"""A PDF as HTML, and a picture too, which is read as a PDF's scanned page is.

`pages` finds the text that a reader sees, and its places. `paragraphs` puts it in the order of reading.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape

from searchsite.extract.files import Converted
from searchsite.extract.files.pdf.annotations import Link
from searchsite.extract.files.pdf.pages import Page, opened, pages_of
from searchsite.extract.files.pdf.paragraphs import Layout
from searchsite.extract.files.pdf.properties import properties_of
from searchsite.extract.files.pdf.scans import add_scan
from searchsite.extract.files.pdf.spans import Table
from searchsite.extract.ocr import NeedsOcrError, Scan


def convert(body: bytes, scans: Mapping[int, Scan] | None) -> Converted:
    """`scans` has what OCR found, by the page's index. It is None until OCR has been asked."""
    with opened(body) as document:
        pages, properties = pages_of(document, body), properties_of(document, body)
    if scans is None and (unread := [number for number, page in enumerate(pages) if page.needs_ocr]):
        raise NeedsOcrError(unread, len(pages))
    return _converted(pages, scans or {}, properties)


def convert_picture(body: bytes, scans: Mapping[int, Scan] | None) -> Converted:
    from searchsite.extract.ocr.pictures import count_pages

    count = count_pages(body)
    if scans is None:
        raise NeedsOcrError(list(range(count)), count)
    return _converted([Page() for _ in range(count)], scans, Converted())


def _converted(pages: list[Page], scans: Mapping[int, Scan], properties: Converted) -> Converted:
    for number, scan in scans.items():
        add_scan(pages[number], scan)
    layout = Layout(pages)
    html = "".join(piece for number, page in enumerate(pages) for piece in _html(layout, number, page.links))
    return replace(properties, html=html, largest_text=layout.largest_text())


def _html(layout: Layout, number: int, links: list[Link]) -> Iterator[str]:
    """A browser opens a PDF at #page=N."""
    place, unplaced = f' id="page={number + 1}"' if number else "", list(links)
    yield f"<section{place}>"
    for each in layout.paragraphs(number):
        if each.table:
            yield from _table(each.table, layout, unplaced)
        else:
            yield f"<{each.tag}{place if each.tag.startswith('h') else ''}>{_linked(each.text, unplaced)}</{each.tag}>"
    yield from (f'<a href="{escape(link.href)}"></a>' for link in unplaced)
    yield "</section>"


def _table(table: Table, layout: Layout, unplaced: list[Link]) -> Iterator[str]:
    texts = [[layout.hyphens.join(cell.lines) for cell in row] for row in table]
    has_header = _names_columns(texts)
    yield "<table>"
    for number, row in enumerate(table):
        tag = "th" if has_header and not number else "td"
        yield "<tr>"
        for cell, text in zip(row, texts[number], strict=True):
            extent = "".join(f" {name}={n}" for name, n in (("colspan", cell.columns), ("rowspan", cell.rows)) if n > 1)
            yield f"<{tag}{extent}>{_linked(text, unplaced)}</{tag}>"
    yield "</table>"


def _names_columns(rows: list[list[str]]) -> bool:
    """Whether the first row does. It may also be one of names and values, or go on from the page before."""
    has_figures = any(text[:1].isdigit() and not (len(text) == 4 and text.isdigit()) for text in rows[0])
    return len(rows) > 1 and all(rows[0][1:]) and not has_figures and not rows[0][0].endswith(":")


def _linked(text: str, unplaced: list[Link]) -> str:
    """The text as HTML with the links that are in it, which leave the list."""
    html = ""
    for link in list(unplaced):
        if link.text and link.text in text:
            before, _, text = text.partition(link.text)
            html += f'{escape(before)}<a href="{escape(link.href)}">{escape(link.text)}</a>'
            unplaced.remove(link)
    return html + escape(text)
