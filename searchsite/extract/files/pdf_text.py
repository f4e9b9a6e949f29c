"""What pdfium finds in a PDF: lines of text with their places, links, bookmarks and metadata."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from searchsite.extract.files import check_length, damaged, locked

SYMBOL_BULLETS = dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF076), "•")  # as the fonts Symbol and Wingdings have them
BROKEN_WORD = re.compile("[\x02\ufffe]")  # pdfium's mark for a hyphen that only breaks a word at a line's end


class Line(NamedTuple):
    text: str
    size: float  # of its font, in points
    first_y: float  # of the baseline, up from the page's foot; these differ where a broken word joins two lines
    last_y: float


class Link(NamedTuple):
    href: str
    text: str


class Bookmark(NamedTuple):
    title: str
    level: int  # from 0


class Page(NamedTuple):
    lines: list[Line]
    links: list[Link]
    bookmarks: list[Bookmark]


def load(body: bytes) -> tuple[list[Page], dict[str, str]]:
    try:
        with pypdfium2.PdfDocument(body) as document:
            pages = list(_pages(document))
            for bookmark in document.get_toc():
                number = target.get_index() if (target := bookmark.get_dest()) else None
                if number is not None and number < len(pages):
                    pages[number].bookmarks.append(Bookmark(bookmark.get_title(), bookmark.level))
            return pages, document.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        raise locked() if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else damaged() from None


def _pages(document: Any) -> Iterator[Page]:
    characters = 0
    for page in document:
        text = page.get_textpage()
        check_length(characters := characters + text.count_chars())
        yield Page(list(_lines(text)), list(_links(document, page, text)), [])
        page.close()


def _lines(text_page: Any) -> Iterator[Line]:
    start = 0
    for text in text_page.get_text_range(errors="replace").split("\r\n"):
        end = start + len(text.encode("utf-16-le")) // 2  # pdfium counts UTF-16 units
        if text.strip():
            ends = start + len(text) - len(text.lstrip()), end - 1 - len(text) + len(text.rstrip())
            first, last = (raw.FPDFText_GetCharIndexFromTextIndex(text_page, index) for index in ends)
            size = min(_size(text_page, first), _size(text_page, last))  # one large initial makes no heading
            yield Line(
                BROKEN_WORD.sub("", text).translate(SYMBOL_BULLETS), size, _y(text_page, first), _y(text_page, last)
            )
        start = end + 2


def _size(text_page: Any, index: int) -> float:
    """Many programs set a font of one point, and scale it."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    size: float = abs(raw.FPDFText_GetFontSize(text_page, index) * complex(matrix.c, matrix.d))
    return round(size, 1)


def _y(text_page: Any, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    return y.value


def _links(document: Any, page: Any, text_page: Any) -> Iterator[Link]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (length := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            href = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetURIPath(document, action, href, length)
        elif action and (length := raw.FPDFAction_GetFilePath(action, None, 0)):  # a link to another PDF
            href = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetFilePath(action, href, length)
        else:
            continue
        raw.FPDFLink_GetAnnotRect(link, box)
        bottom, top = sorted((box.bottom, box.top))
        text = text_page.get_text_bounded(box.left, bottom, box.right, top)
        yield Link(href.value.decode(errors="replace"), BROKEN_WORD.sub("", text).translate(SYMBOL_BULLETS).strip())
