"""Which glyphs a reader cannot see.

There are many ways to hide text, and one test for all: the page looks the same with it and without. Rendering is slow,
so only text that is not plainly visible is put to that test.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from searchsite.extract.files.pdf.bulk import Array, address, outputs, results, untyped
from searchsite.extract.files.pdf.drawing import MAX_RULE_WIDTH, Drawing, overlaps

PLAIN_CONTRAST = 60  # of 255, between text and what is under it: less is tested
LEAST_CONTRAST = 10  # of 255: less is not seen
LINE_HEIGHT, MAX_SIDE = 12, 3000  # in pixels
MAX_SCALE = 2  # pixels for each point
MAX_RENDERINGS = 8
MAX_PAIRS = 5_000_000  # of texts and shapes that are compared
FAR_AWAY = 100_000  # points
FULL_PAGE = 0.8
INKLESS = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def text_of(page: Any, drawing: Drawing, covers: Array, *, forms_have_layers: bool) -> tuple[Any, Array]:
    """pdfium's text of a page, and the indexes of the unseen glyphs in it. `covers` are the boxes of annotations."""
    text_page = page.get_textpage()
    if len(unseen := _unseen_glyphs(page, text_page, drawing, covers, forms_have_layers)):
        # Of a text that is drawn twice in one place, pdfium keeps the first, though only the second may show.
        glyphs, owners = _glyphs_of(text_page, drawing, drawing.texts)
        hidden = np.setdiff1d(owners, owners[~np.isin(glyphs, unseen)])
        if len(hidden) and len(np.unique(owners)) < len(drawing.texts):
            for handle in drawing.of(hidden):
                untyped("FPDFPageObj_Transform")(handle, 1, 0, 0, 1, 0, FAR_AWAY)
            text_page = page.get_textpage()
            unseen = _unseen_glyphs(page, text_page, drawing, covers, forms_have_layers)
    return text_page, unseen


def _unseen_glyphs(page: Any, text_page: Any, drawing: Drawing, covers: Array, forms_have_layers: bool) -> Array:
    """A scan's text layer counts as seen."""
    texts = drawing.texts
    modes = drawing.ask(raw.FPDFTextObj_GetTextRenderMode, texts)
    colours = outputs(raw.FPDFPageObj_GetFillColor, drawing.of(texts))
    is_inkless = (modes == INKLESS[0]) | (modes == INKLESS[1]) | ((colours[:, 3] == 0) & (modes == 0))
    shapes = _shapes(drawing)
    is_doubtful = _is_masked(drawing, forms_have_layers) | _blends_in(drawing, colours[:, :3], shapes, covers)
    is_doubtful |= (modes != raw.FPDF_TEXTRENDERMODE_FILL) & (modes != raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
    if not is_doubtful.any():
        return np.zeros(0, int)

    glyphs, owners = _glyphs_of(text_page, drawing, texts[is_doubtful])
    boxes = outputs(raw.FPDFText_GetCharBox, [address(text_page)] * len(glyphs), glyphs.tolist())[:, [0, 2, 1, 3]]
    is_seen = np.zeros(len(glyphs), bool)
    for batch, is_inked in _renderings(page, drawing, texts[is_doubtful & ~is_inkless]):
        inside = np.isin(owners, batch)
        is_seen[inside] = is_inked(boxes[inside])
    has_seen_text = bool(is_seen.any() or not is_doubtful.all())
    is_layer = np.isin(owners, texts[is_inkless])
    is_seen |= _is_a_scans_text(drawing, shapes, boxes, owners, is_layer, has_seen_text=has_seen_text)
    return np.asarray(glyphs[~is_seen])


def rendered(page: Any, box: Array, scale: float) -> Array:
    """The pixels of a part of a page, as if it were not rotated."""
    left, bottom, right, top = page.get_bbox()
    width, height = (max(1, round(side * scale)) for side in box[2:] - box[:2])
    bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    place = (round(side * scale) for side in (left - box[0], box[3] - top, right - left, top - bottom))
    raw.FPDF_RenderPageBitmap(bitmap, page, *place, -page.get_rotation() // 90 % 4, raw.FPDF_ANNOT)
    return np.asarray(bitmap.to_numpy())


def _shapes(drawing: Drawing) -> Array:
    """The paths that are solid enough to hide a letter."""
    is_broad = outputs(raw.FPDFPageObj_GetStrokeWidth, drawing.of(drawing.paths))[:, 0] > MAX_RULE_WIDTH
    return np.asarray(drawing.paths[~drawing.is_thin & (drawing.is_filled | (drawing.is_stroked & is_broad))])


def _is_masked(drawing: Drawing, forms_have_layers: bool) -> Array:
    """For each text: whether it, or a form around it, is clipped, cropped, transparent or in a layer."""
    is_form = drawing.types == raw.FPDF_PAGEOBJ_FORM
    objects = np.flatnonzero(is_form | (drawing.types == raw.FPDF_PAGEOBJ_TEXT))
    clips = results(raw.FPDFClipPath_CountPaths, results(raw.FPDFPageObj_GetClipPath, drawing.of(objects)))
    is_masked = drawing.marked["OC"] | (is_form & forms_have_layers)
    is_masked[objects] |= (np.array(clips) > 0) | (drawing.ask(raw.FPDFPageObj_HasTransparency, objects) > 0)
    for form in np.flatnonzero(is_form):
        is_masked[form] |= drawing.forms[form] >= 0 and is_masked[drawing.forms[form]]
    texts, boxes = drawing.texts, drawing.boxes[drawing.texts]
    is_cropped = ((boxes[:, :2] < drawing.box[:2]) | (boxes[:, 2:] > drawing.box[2:])).any(axis=1)
    return np.asarray(is_masked[texts] | is_cropped | ((drawing.forms[texts] >= 0) & is_masked[drawing.forms[texts]]))


def _blends_in(drawing: Drawing, colours: Array, shapes: Array, covers: Array) -> Array:
    """For each text: whether something is painted over it, or it may have the colour of what is under it."""
    texts, is_pale = drawing.texts, colours.min(axis=1) > 255 - PLAIN_CONTRAST
    others = np.concatenate([shapes, drawing.pictures, drawing.shadings])
    if len(texts) * (len(others) + len(covers)) > MAX_PAIRS:
        return np.ones(len(texts), bool)
    text, other = np.nonzero(overlaps(drawing.boxes[texts], drawing.boxes[others]))
    fills = outputs(raw.FPDFPageObj_GetFillColor, drawing.of(others))[:, :3]
    is_alike = abs(colours[text] - fills[other]).max(axis=1) < PLAIN_CONTRAST
    is_pale[text[(others[other] > texts[text]) | (other >= len(shapes)) | is_alike]] = True
    return np.asarray(is_pale | overlaps(drawing.boxes[texts], covers).any(axis=1))


def _glyphs_of(text_page: Any, drawing: Drawing, texts: Array) -> tuple[Array, Array]:
    """Their indexes, and the text that each is in."""
    count, by_handle = text_page.count_chars(), dict(zip(drawing.of(texts), texts.tolist(), strict=True))
    handles = results(raw.FPDFText_GetTextObject, [address(text_page)] * count, range(count))
    owners = np.array([by_handle.get(handle, -1) for handle in handles], int)
    return np.flatnonzero(owners >= 0), owners[owners >= 0]


def _renderings(page: Any, drawing: Drawing, texts: Array) -> Iterator[tuple[Array, "Ink"]]:
    """Texts that overlap are drawn in turn, or one would be credited with the other's ink."""
    texts = texts[overlaps(drawing.boxes[texts], drawing.box[None], by=0)[:, 0]]
    if not len(texts):
        return
    boxes = drawing.boxes[texts]
    area = np.hstack(
        [np.fmax(boxes[:, :2].min(0) - 1, drawing.box[:2]), np.fmin(boxes[:, 2:].max(0) + 1, drawing.box[2:])]
    )
    small_type = max(np.quantile((boxes[:, 2:] - boxes[:, :2]).min(axis=1), 0.1), 1)
    scale = min(MAX_SCALE, LINE_HEIGHT / small_type, MAX_SIDE / max(area[2:] - area[:2]))
    drawing.show(texts, is_shown=False)
    bare = rendered(page, area, scale)
    taken, turns = np.zeros(bare.shape[:2], np.uint8), []  # a bit for each turn
    for left, top, right, bottom in _pixels(boxes + np.array([1, 1, -1, -1]), area, scale, bare).tolist():
        used = int(np.bitwise_or.reduce(place := taken[top:bottom, left:right], axis=None))
        turns.append(min(~used & (used + 1), 1 << MAX_RENDERINGS - 1))
        place |= turns[-1]
    for turn in set(turns):
        drawing.show(batch := texts[np.array(turns) == turn], is_shown=True)
        yield batch, Ink(bare, rendered(page, area, scale), area, scale)
        drawing.show(batch, is_shown=False)
    drawing.show(texts, is_shown=True)


class Ink:
    """Where two renderings differ."""

    def __init__(self, before: Array, after: Array, area: Array, scale: float) -> None:
        differs = np.maximum(before, after) - np.minimum(before, after) > LEAST_CONTRAST
        self._is_ink = differs.view(np.uint32)[:, :, 0] != 0  # in any of a pixel's four bytes
        self._area, self._scale = area, scale

    def __call__(self, boxes: Array) -> list[bool]:
        """Whether most of each glyph shows. The tails of letters may stick out from under a black bar."""
        found = []
        for left, top, right, bottom in _pixels(boxes, self._area, self._scale, self._is_ink).tolist():
            rows, columns = self._is_ink[top:bottom, left:right].nonzero()
            is_high = len(rows) > 0 and 2 * (rows[-1] - rows[0] + 2) >= bottom - top
            found.append(is_high and 2 * (columns.max() - columns.min() + 2) >= right - left)
        return found


def _pixels(boxes: Array, area: Array, scale: float, picture: Array) -> Array:
    """Left, top, right and bottom."""
    places = (boxes[:, [0, 3, 2, 1]] - area[[0, 3, 0, 3]]) * [scale, -scale, scale, -scale]
    whole = np.hstack([np.floor(places[:, :2]), np.ceil(places[:, 2:])])
    return np.asarray(np.clip(np.nan_to_num(whole), 0, picture.shape[1::-1] * 2), int)


def _is_a_scans_text(
    drawing: Drawing, shapes: Array, boxes: Array, owners: Array, is_inkless: Array, *, has_seen_text: bool
) -> Array:
    """OCR programs write without ink on the picture, or with ink under it. What a later box blacks out is not kept."""
    pictures, centres = drawing.pictures, np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
    if has_seen_text:
        is_layer = is_inkless & _lies_in(centres, drawing.boxes[pictures])
    elif drawing.share_of_page(pictures) > FULL_PAGE:
        is_layer = is_inkless | ((owners < pictures[-1]) & ~drawing.marked["OC"][owners])
    else:
        is_layer = is_inkless
    later = shapes[shapes > (pictures[-1] if len(pictures) else drawing.texts[0])]
    opaque = later[drawing.ask(raw.FPDFPageObj_HasTransparency, later) == 0]
    return np.asarray(is_layer & _lies_in(centres, drawing.box[None]) & ~_lies_in(centres, drawing.boxes[opaque]))


def _lies_in(points: Array, boxes: Array) -> Array:
    parts = np.array_split(points, len(points) * len(boxes) // MAX_PAIRS + 1)
    return np.concatenate([overlaps(part, boxes, by=0).any(axis=1) for part in parts])
