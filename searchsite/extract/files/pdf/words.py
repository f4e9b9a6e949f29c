"""From a page's characters to spans. Only words are measured, which takes a fraction of the time for every glyph."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from searchsite.extract.files.pdf.bidi import RIGHT_TO_LEFT, ligature_as_drawn
from searchsite.extract.files.pdf.bulk import Array
from searchsite.extract.files.pdf.characters import HYPHEN, Characters
from searchsite.extract.files.pdf.spans import WIDE_GAP, Frame, Span

SYMBOLS = dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF076), "•") | {ord(HYPHEN): "-"}  # bullets of Symbol and Wingdings
ANGLE_STEP = 15  # degrees
SIDE_BEARING = 0.13  # ems: the box of an Arabic letter may hold only its ink
LEAST_GLYPH = 1.5  # points across


class Words(NamedTuple):
    """Each array has a row for each word."""

    starts: Array
    ends: Array
    origins: Array
    corners: Array  # of its last glyph
    ems: Array  # of its line
    lines: Array
    is_single: Array  # it is one glyph, and a span by itself


def spans_of(characters: Characters, page_box: Array, rule_ends: Array) -> dict[Frame, list[Span]]:
    """By the direction of their writing."""
    codes, is_single = characters.codes, _single_glyphs(characters)
    is_ink = np.concatenate([[False], codes > ord(" "), [False]])
    is_cut = is_single | np.concatenate([[False], codes == ord(HYPHEN)])
    starts = np.flatnonzero(is_ink[1:] & (~is_ink[:-1] | is_cut))
    ends = np.flatnonzero(is_ink[:-1] & (~is_ink[1:] | is_cut))
    corners = characters.corners(ends - 1)
    is_legible = abs(corners[:, 0] - corners[:, 1]) >= LEAST_GLYPH
    if not is_legible.any() or characters.is_garbled:
        return {}
    lines = np.searchsorted(np.flatnonzero((codes == ord("\n")) | (codes == ord(HYPHEN))), starts)
    lines += np.cumsum(~is_legible | is_single[starts])
    starts, ends, corners, lines = (each[is_legible] for each in (starts, ends, corners, lines))
    _, firsts, lines = np.unique(lines, return_index=True, return_inverse=True)
    ems = characters.ems(starts[firsts])[lines]
    words = Words(starts, ends, characters.origins(starts), corners, ems, lines, is_single[starts])
    angles = _angles(words)
    frames = {angle: Frame.of(angle, page_box) for angle in sorted(set(angles.tolist()))}
    return {
        frame: _spans(characters, Words(*(each[angles == angle] for each in words)), frame, frame.place(rule_ends).real)
        for angle, frame in frames.items()
    }


def _spans(characters: Characters, words: Words, frame: Frame, rule_xs: Array) -> list[Span]:
    """No span crosses a rule, however narrow a table's cells are."""
    origins, xs, sizes = frame.place(words.origins), frame.place(words.corners).real, _sizes(words.ems, words.corners)
    lefts = np.fmin(origins.real, np.fmin(*xs.T))
    rights = np.fmax(*xs.T) + SIDE_BEARING * sizes * words.is_single
    gaps, steps = (lefts[1:] - rights[:-1]) / sizes[1:], abs(np.diff(origins.imag)) / sizes[1:]
    is_apart = (gaps > WIDE_GAP) | (gaps < -1) | (steps > 0.5) | (np.diff(words.lines) > 0)
    walls = np.sort(rule_xs[abs(rule_xs[:, 0] - rule_xs[:, 1]) < 1, 0])
    is_apart |= np.searchsorted(walls, lefts[1:] + 1) > np.searchsorted(walls, rights[:-1] - 1)
    cuts = np.concatenate([[0], np.flatnonzero(is_apart) + 1, [len(lefts)]])
    first, last = cuts[:-1], cuts[1:] - 1
    middle = (first + last) // 2
    typical = (words.starts[middle] + words.ends[middle] - 1) // 2  # neither a large initial nor a footnote's mark
    ys, sizes = frame.place(characters.origins(typical)).imag, _sizes(characters.ems(typical), words.corners[middle])
    texts = _texts(characters, frame, words.starts[first], words.ends[last], words.is_single[first])
    return list(
        map(Span, texts, *(each.tolist() for each in (lefts[first], rights[last], ys, sizes, words.starts[first])))
    )


def _single_glyphs(characters: Characters) -> Array:
    """Where a glyph starts that is a span by itself. pdfium gets the order wrong in lines with Arabic or Hebrew."""
    text = characters.original
    is_single = np.zeros(len(text) + 1, bool)
    for line in re.finditer("[^\r\n]+", text) if not text.isascii() and RIGHT_TO_LEFT.search(text) else ():
        if RIGHT_TO_LEFT.search(line[0]):
            is_single[line.start()] = True
            is_single[line.start() + 1 : line.end()] = np.diff(characters.origins(np.arange(*line.span()))) != 0
            for index in range(*line.span()):
                if characters.codes[index] <= ord(" "):
                    is_single[index + 1] |= not characters.is_drawn(index)
                    if text[index] == " " and characters.is_drawn(index):
                        characters.put(index, "\xa0")  # a span too, since a letter's tail may fill the gap
    return is_single


def _sizes(ems: Array, corners: Array) -> Array:
    """A Type 3 font may have a unit of its own."""
    sizes, extents = abs(ems), abs(corners[:, 0] - corners[:, 1])
    return np.where((sizes < extents / 5) | (sizes > extents * 20), extents, sizes).round(1)


def _angles(words: Words) -> Array:
    travel = (words.corners[:, 0] - words.origins) / words.ems
    is_vertical = ((travel.imag < -0.5) & (abs(travel.real) < 1)).mean() > 0.5  # upright letters, as in Japanese books
    angles = np.nan_to_num(np.angle(words.ems, deg=True) / ANGLE_STEP).round() * ANGLE_STEP % 360
    return np.where((angles == 0) & is_vertical, 270, angles)


def _texts(characters: Characters, frame: Frame, starts: Array, ends: Array, is_single: Array) -> Iterator[str]:
    """Each with the space that follows it."""
    texts = [*characters.texts, ""]
    for start, end, is_one_glyph in zip(starts.tolist(), ends.tolist(), is_single.tolist(), strict=True):
        if not is_one_glyph:
            text = "".join(texts[start : end + (texts[end] == " ")])
        elif end - start == 1:
            text = texts[start]
        else:
            xs = frame.place(characters.corners(np.arange(start, end))).real.mean(axis=1)
            letters = [texts[start + n] for n in xs.argsort(kind="stable").tolist()]
            text = "".join(letters) if np.ptp(xs) else ligature_as_drawn(letters)
        if not text.isascii():
            text = text.translate(SYMBOLS).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield text
