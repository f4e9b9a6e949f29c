"""A PDF's pages, each as the rows of text that a reader sees on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

from searchsite.extract.files import check_length, damaged, locked
from searchsite.extract.files.pdf.annotations import Annotation, Link, annotations_of, links_of
from searchsite.extract.files.pdf.bidi import is_right_to_left, reordered
from searchsite.extract.files.pdf.bulk import Array
from searchsite.extract.files.pdf.characters import Characters
from searchsite.extract.files.pdf.drawing import Drawing
from searchsite.extract.files.pdf.grids import with_tables
from searchsite.extract.files.pdf.spans import Frame, Row, Span, phrases_of, rows_of
from searchsite.extract.files.pdf.visibility import FULL_PAGE, INKLESS, rendered, text_of
from searchsite.extract.files.pdf.words import spans_of

LAYER_KEY = re.compile(rb"/OC[\s<]")
STAMP_LENGTH = 100  # characters: a scan may bear a page number, or its scanner's name
LEAST_SCAN = 0.2  # of a page with such a stamp
NO_RULES = np.zeros((0, 2), complex)
FIELD_SIZE = 10


class Bookmark(NamedTuple):
    title: str
    level: int  # from 0


@dataclass
class Page:
    height: float = 1
    rows: list[Row] = field(default_factory=list)
    turned: list[list[Row]] = field(default_factory=list)  # text that runs in other directions
    artifacts: list[tuple[float, float]] = field(
        default_factory=list
    )  # the top and bottom of what is marked no content
    links: list[Link] = field(default_factory=list)
    bookmarks: list[Bookmark] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    needs_ocr: bool = False
    length: int = 0  # in characters


@contextmanager
def opened(body: bytes) -> Iterator[Any]:
    try:
        with pypdfium2.PdfDocument(body) as document:
            document.init_forms()
            yield document
    except pypdfium2.PdfiumError as error:
        raise locked() if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else damaged() from None


def pages_of(document: Any, body: bytes) -> list[Page]:
    pages, characters, forms_have_layers = [], 0, bool(LAYER_KEY.search(body))
    for page in document:
        with np.errstate(all="ignore"):  # a file may have any numbers
            pages.append(_read(page, forms_have_layers))
        check_length(characters := characters + pages[-1].length)
        page.close()
    for bookmark in document.get_toc():
        number = target.get_index() if (target := bookmark.get_dest()) else None
        if number is not None and number < len(pages):
            pages[number].bookmarks.append(Bookmark(bookmark.get_title(), bookmark.level))
    return pages


def rows_from(spans: list[Span], rule_ends: Array = NO_RULES) -> list[Row]:
    right_to_left = is_right_to_left("".join(span.text for span in spans))
    if len(rule_ends) > 2:
        spans = with_tables(spans, rule_ends, right_to_left=right_to_left)
    return [phrases_of(row, right_to_left=right_to_left) for row in rows_of(spans)]


def picture_of(body: bytes, number: int, dots_per_inch: int, max_pixels: int) -> Any:
    """A page for OCR, without the text that can be read directly."""
    with opened(body) as document:
        page = document[number]
        if not Characters(page.get_textpage(), np.zeros(0, int)).is_garbled:
            (drawing := Drawing(page)).show(drawing.texts, is_shown=False)
        scale = min(dots_per_inch / 72, (max_pixels / (page.get_width() * page.get_height())) ** 0.5)
        return page.render(scale=scale, grayscale=True, may_draw_forms=False).to_pil().copy()


def _read(page: Any, forms_have_layers: bool) -> Page:
    upright = Frame.of(page.get_rotation(), np.array(page.get_bbox()))
    drawing, annotations = Drawing(page), list(annotations_of(page))
    covers = np.array([each.box for each in annotations if each.may_cover]).reshape(-1, 4)
    text_page, unseen = text_of(page, drawing, covers, forms_have_layers=forms_have_layers)
    check_length(text_page.count_chars())
    characters = Characters(text_page, unseen)
    rule_ends = np.array(list(drawing.rules()), complex).reshape(-1, 2)
    spans = spans_of(characters, drawing.box, rule_ends) or {upright: []}
    lengths = {frame: sum(len(span.text) for span in each) for frame, each in spans.items()}
    main, *others = sorted(spans, key=lengths.__getitem__, reverse=True)
    spans[main] += [_field(each, main, spans[main]) for each in annotations if each.value]
    rows, *turned = (rows_from(spans[frame], frame.place(rule_ends)) for frame in (main, *others))
    artifacts = np.sort(main.place(drawing.boxes[drawing.marked["Artifact"]].view(complex)).imag).tolist()
    comments = list(dict.fromkeys(each.comment for each in annotations if each.comment))
    needs_ocr = characters.is_garbled or _is_a_scan(page, drawing, spans[main], main, sum(lengths.values()))
    links, length = list(links_of(page, text_page)), len(characters.texts)
    return Page(main.height, rows, turned, artifacts, links, [], comments, needs_ocr, length)


def _field(annotation: Annotation, frame: Frame, spans: list[Span]) -> Span:
    """A field's value, in the row of its label."""
    corners = frame.place(annotation.box.view(complex))
    (left, right), (top, bottom) = sorted(corners.real), sorted(corners.imag)
    beside = [span for span in spans if top < span.y - span.size / 4 < min(bottom, top + 3 * span.size)]
    text = f" {reordered(annotation.value)} "
    right = min(right, left + len(text) * FIELD_SIZE / 2)
    if label := min(beside, key=lambda span: min(abs(span.right - left), abs(span.left - right)), default=None):
        return Span(text, left, right, label.y, label.size, label.order)
    return Span(text, left, right, min(top + FIELD_SIZE, bottom), FIELD_SIZE, 0)


def _is_a_scan(page: Any, drawing: Drawing, spans: list[Span], frame: Frame, length: int) -> bool:
    """A page whose letters are drawn as shapes counts too."""
    if not length:
        return len(drawing.pictures) > 0 or (
            len(drawing.paths) > 0 and np.ptp(rendered(page, drawing.box, 200 / frame.height)) > 0
        )
    if drawing.share_of_page(drawing.pictures) < LEAST_SCAN:
        return False
    is_under_it = drawing.texts[-1] < drawing.pictures[-1] and drawing.share_of_page(drawing.pictures) > FULL_PAGE
    has_a_layer = is_under_it or INKLESS[0] in drawing.ask(raw.FPDFTextObj_GetTextRenderMode, drawing.texts)
    is_stamped = length < STAMP_LENGTH or not any(0.1 < span.y / frame.height < 0.9 for span in spans)
    return is_stamped and not has_a_layer
