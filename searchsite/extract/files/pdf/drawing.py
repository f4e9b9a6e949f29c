"""The objects that a page draws: text, paths and pictures. Boxes are left, bottom, right and top, in points."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
from pypdfium2 import raw

from searchsite.extract.files.pdf.bulk import Array, address, outputs, results, untyped

MAX_RULE_WIDTH = 3
LEAST_CELL = 6
MAX_PATHS = 2000  # whose edges may be rules
MAX_SEGMENTS = 5000  # of a path that may be a table's grid
Rule = tuple[complex, complex]  # the ends of a level or upright line


class Drawing:
    """Each array has a row for each object, in the order of painting. A form, which is a group, precedes its parts."""

    def __init__(self, page: Any) -> None:
        self.box = np.array(page.get_bbox())
        count = raw.FPDFPage_CountObjects(page)
        rows = list(_rows(results(raw.FPDFPage_GetObject, [address(page)] * count, range(count)), np.eye(3), 0, -1))
        self.handles, self.types, self.forms, self.boxes = (
            np.concatenate([row[column] for row in rows]) for column in range(4)
        )
        self._matrices = {int(row[2][0]): row[4] for row in rows if len(row[2])}
        self.texts, self.paths, self.pictures, self.shadings = (
            np.flatnonzero(self.types == kind)
            for kind in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING)
        )
        self.is_filled, self.is_stroked = outputs(raw.FPDFPath_GetDrawMode, self.of(self.paths)).T > 0
        self.is_thin = (self.boxes[self.paths, 2:] - self.boxes[self.paths, :2]).min(axis=1) <= MAX_RULE_WIDTH
        self.marked = self._marked()

    def of(self, objects: Array) -> list[int]:
        handles: list[int] = self.handles[objects].tolist()
        return handles

    def ask(self, function: Any, objects: Array) -> Array:
        return np.array(results(function, self.of(objects)), dtype=np.int64)

    def show(self, objects: Array, *, is_shown: bool) -> None:
        results(raw.FPDFPageObj_SetIsActive, self.of(objects), [is_shown] * len(objects))

    def share_of_page(self, objects: Array) -> float:
        boxes = np.clip(self.boxes[objects], np.tile(self.box[:2], 2), np.tile(self.box[2:], 2))
        return float((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() / max((self.box[2:] - self.box[:2]).prod(), 1))

    def rules(self) -> Iterator[Rule]:
        """Programs draw them as thin boxes, or as the edges of larger paths."""
        for box in self.boxes[self.paths[self.is_thin]].tolist():
            yield _middle_line(*box)
        is_wide = ~self.is_thin & (np.ptp(self.boxes[self.paths].reshape(-1, 2, 2), axis=1).min(axis=1) > LEAST_CELL)
        for path, is_stroked in islice(zip(self.paths[is_wide], self.is_stroked[is_wide], strict=True), MAX_PATHS):
            for corners in self._outlines(path):
                xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
                if is_stroked:
                    yield from pairwise(corners)
                elif min(max(xs) - min(xs), max(ys) - min(ys)) <= MAX_RULE_WIDTH:
                    yield _middle_line(min(xs), min(ys), max(xs), max(ys))

    def _outlines(self, path: int) -> list[list[complex]]:
        """The corners of a path's parts. There are none if it ends in a curve, as most of a figure's paths do."""
        handle = int(self.handles[path])
        count = untyped("FPDFPath_CountSegments")(handle)
        last = untyped("FPDFPath_GetPathSegment")(handle, count - 1)
        if count > MAX_SEGMENTS or untyped("FPDFPathSegment_GetType")(last) != raw.FPDF_SEGMENT_LINETO:
            return []
        segments = results(raw.FPDFPath_GetPathSegment, [handle] * count, range(count))
        matrix = _matrix(handle) @ self._matrices[self.forms[path]]
        points = outputs(raw.FPDFPathSegment_GetPoint, segments) @ matrix[:2, :2] + matrix[2, :2]
        outlines: list[list[complex]] = []
        for kind, (x, y) in zip(results(raw.FPDFPathSegment_GetType, segments), points.tolist(), strict=True):
            if kind != raw.FPDF_SEGMENT_LINETO or not outlines:
                outlines.append([])
            outlines[-1].append(complex(x, y))
        return outlines

    def _marked(self) -> dict[str, Array]:
        """Which texts and forms are in a layer ("OC"), and which the file calls no content ("Artifact")."""
        marked = {name: np.zeros(len(self.types), bool) for name in ("OC", "Artifact")}
        objects = np.flatnonzero((self.types == raw.FPDF_PAGEOBJ_TEXT) | (self.types == raw.FPDF_PAGEOBJ_FORM))
        counts = self.ask(raw.FPDFPageObj_CountMarks, objects)
        for depth in range(counts.max(initial=0)):
            inside = objects[counts > depth]
            marks = results(raw.FPDFPageObj_GetMark, self.of(inside), [depth] * len(inside))
            for index, mark in zip(inside.tolist(), marks, strict=True):
                if (name := _name_of(mark)) in marked:
                    marked[name][index] = True
        return marked


def overlaps(boxes: Array, others: Array, by: float = 1) -> Array:
    """A row for each box, and a column for each of the others."""
    a, b = boxes.T[:, :, None], others.T[:, None, :]
    found: Array = (a[0] + by < b[2]) & (b[0] + by < a[2]) & (a[1] + by < b[3]) & (b[1] + by < a[3])
    return found


def _rows(
    handles: list[int], matrix: Array, start: int, form: int
) -> Iterator[tuple[Array, Array, Array, Array, Array]]:
    """Runs of objects: their handles, types, form and boxes, and that form's matrix. `start` is the first's index."""
    types = np.array(results(raw.FPDFPageObj_GetType, handles), int)
    boxes = outputs(raw.FPDFPageObj_GetBounds, handles)
    if form >= 0:
        corners = boxes[:, [[0, 1], [0, 3], [2, 1], [2, 3]]] @ matrix[:2, :2] + matrix[2, :2]
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)])
    ends = np.flatnonzero(types == raw.FPDF_PAGEOBJ_FORM) + 1
    for first, end in pairwise([0, *ends.tolist(), None]):
        run = slice(first, end)
        yield np.array(handles[run], np.uint64), types[run], np.full(len(types[run]), form), boxes[run], matrix
        start += len(types[run])
        if end:
            count = untyped("FPDFFormObj_CountObjects")(group := handles[end - 1])
            parts = results(raw.FPDFFormObj_GetObject, [group] * count, range(count))
            for row in _rows(parts, _matrix(group) @ matrix, start, start - 1):
                yield row
                start += len(row[0])


def _matrix(handle: int) -> Array:
    a, b, c, d, e, f = outputs(raw.FPDFPageObj_GetMatrix, [handle])[0]
    return np.array([[a, b, 0], [c, d, 0], [e, f, 1]])


def _middle_line(left: float, bottom: float, right: float, top: float) -> Rule:
    if right - left > top - bottom:
        return complex(left, (bottom + top) / 2), complex(right, (bottom + top) / 2)
    return complex((left + right) / 2, bottom), complex((left + right) / 2, top)


def _name_of(mark: int) -> str:
    name, length = ctypes.create_string_buffer(32), ctypes.c_ulong()
    untyped("FPDFPageObjMark_GetName")(mark, name, len(name), ctypes.addressof(length))
    return name.raw.decode("utf-16-le", "replace").rstrip("\0")
