"""From a page's glyphs to spans of text. pdfium finds the words; accents and right-to-left text need their places."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from pypdfium2 import raw

from searchsite.extract.files.pdf.bidi import RIGHT_TO_LEFT, ligature_as_drawn
from searchsite.extract.files.pdf.bulk import Array, address, outputs, results
from searchsite.extract.files.pdf.spans import WIDE_GAP, Frame, Span

HYPHEN = "\ufffe"  # pdfium's mark for one at a line's end
SYMBOLS = dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF076), "•") | {ord(HYPHEN): "-"}  # bullets of Symbol and Wingdings
ACCENTS = dict(
    zip("`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)  # fmt: skip
ACCENT = re.compile(
    f"[{re.escape(''.join(ACCENTS))}\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]"
)
MAX_STRAY_ACCENTS = 1000
# Old TeX fonts name no characters, so their ligatures come as their places in the font.
TEX_LIGATURES = dict(zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ff fi ffi ffl ff fi fl ffi ffl".split(), strict=True))
TEX_LIGATURE = re.compile(f"[{''.join(TEX_LIGATURES)}](?:(?=[a-z])|(?<=[a-z].))")
NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x80-\x9f\ue000-\uefff\ufffd]")
GARBLED_SHARE = 0.12
LETTER_SPACING = 0.45  # at most, in ems


class Glyphs:
    def __init__(self, text_page: Any, unseen: Array) -> None:
        self._handle, text = address(text_page), _text_of(text_page)
        self._characters = list(text)  # each may become several
        self._codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).copy()
        for index in unseen[self._codes[unseen] > ord(" ")].tolist():
            self._set(index, " ")
        unknown = [match.start() for match in NO_CHARACTER.finditer(text) if self._characters[match.start()] != " "]
        self.is_garbled = len(unknown) > max(
            5, GARBLED_SHARE * len(text)
        )  # its fonts do not say what their glyphs mean
        for index in unknown:
            self._set(index, TEX_LIGATURES[text[index]] if TEX_LIGATURE.match(text, index) else " ")
        if not self.is_garbled:
            self._attach_accents([match.start() for match in ACCENT.finditer(text)])
        self._stands_alone = np.zeros(len(text) + 1, bool)
        if not text.isascii() and RIGHT_TO_LEFT.search(text):
            self._part_glyphs(text)

    def spans(self, page_box: Array, rule_ends: Array) -> dict[Frame, list[Span]]:
        """By the direction of their writing. No span crosses a rule, however narrow a table's cells are."""
        is_ink = np.concatenate([[False], self._codes > ord(" "), [False]])
        is_cut = self._stands_alone | np.concatenate([[False], self._codes == ord(HYPHEN)])
        starts = np.flatnonzero(is_ink[1:] & (~is_ink[:-1] | is_cut))
        ends = np.flatnonzero(is_ink[:-1] & (~is_ink[1:] | is_cut))
        if not len(starts) or self.is_garbled:
            return {}
        middles = (starts + ends - 1) // 2  # neither a large initial nor a footnote's mark
        matrices = self._ask(raw.FPDFText_GetMatrix, middles)
        sizes = np.array(results(raw.FPDFText_GetFontSize, [self._handle] * len(starts), middles.tolist()))
        first, last = (self._ask(raw.FPDFText_GetLooseCharBox, each).view(complex) for each in (starts, ends - 1))
        angles = np.angle((matrices[:, 0] + 1j * matrices[:, 1]) * np.sign(sizes), deg=True)
        sizes = abs(
            sizes * (matrices[:, 2] + 1j * matrices[:, 3])
        )  # many programs set a font of one point, and scale it
        extents = abs(first[:, 0] - first[:, 1])
        sizes = np.where(
            (sizes < extents / 5) | (sizes > extents * 20), extents, sizes
        )  # a Type 3 font has its own unit
        origins = self._ask(raw.FPDFText_GetCharOrigin, middles).view(complex)[:, 0]
        travel = (last - first).sum(axis=1) / 2
        if ((travel.imag < -sizes) & (abs(travel.real) < sizes / 2) & (angles == 0)).mean() > 0.5:
            angles[angles == 0] = -90  # upright letters from top to bottom, as in Japanese books
        angles = np.nan_to_num(angles / 15).round() * 15 % 360
        line_ends = np.concatenate([[0], np.cumsum((self._codes == ord("\n")) | (self._codes == ord(HYPHEN)))])[starts]

        found = {}
        for angle in set(angles.tolist()):
            frame, words = Frame.of(angle, page_box), np.flatnonzero(angles == angle)
            xs = frame.place(np.hstack([first[words], last[words]])).real
            left, right, y, size = xs.min(axis=1), xs.max(axis=1), frame.place(origins[words]).imag, sizes[words]
            gaps, em = left[1:] - right[:-1], np.maximum(size[1:], size[:-1])
            is_apart = (gaps > WIDE_GAP * em) | (gaps < -em) | (abs(np.diff(y)) > em / 2)
            is_apart |= (np.diff(line_ends[words]) > 0) | (np.diff(words) > 1) | self._stands_alone[starts[words[1:]]]
            rules = frame.place(rule_ends)
            walls = np.sort(rules[abs(rules[:, 0].real - rules[:, 1].real) < 1, 0].real)
            is_apart |= np.searchsorted(walls, left[1:] + 1) > np.searchsorted(walls, right[:-1] - 1)
            table = (starts[words], ends[words], left, right, y, size.round(1))
            found[frame] = list(self._joined([0, *(np.flatnonzero(is_apart) + 1).tolist(), len(words)], *table))
        return found

    def _joined(self, cuts: list[int], *columns: Array) -> Iterator[Span]:
        starts, ends, lefts, rights, ys, sizes = (column.tolist() for column in columns)
        for first, end in pairwise(cuts):
            start, stop, middle = starts[first], ends[end - 1], (first + end - 1) // 2
            if end - first > 2 and stop - start == 2 * (end - first) - 1:
                gaps = [lefts[word] - rights[word - 1] for word in range(first + 1, end)]
                self._close_up(start, gaps, sizes[middle])
            text = "".join(self._characters[start : stop + (self._characters[stop : stop + 1] == [" "])])
            if not text.isascii():
                text = text.translate(SYMBOLS).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if self._stands_alone[start]:
                text = ligature_as_drawn(text.rstrip(" "), self._characters[start:stop])
            yield Span(text, lefts[first], rights[end - 1], ys[middle], sizes[middle], start)

    def _close_up(self, start: int, gaps: list[float], size: float) -> None:
        """pdfium takes the letters of a s p a c e d word for words."""
        spaces = range(start + 1, start + 2 * len(gaps), 2)
        if all(letter.isalpha() for letter in self._characters[start : spaces.stop + 1 : 2]):
            for index, gap in zip(spaces, gaps, strict=True):
                if gap < min(LETTER_SPACING * size, min(gaps) + size / 8) and self._is_generated(index):
                    self._characters[index] = ""

    def _attach_accents(self, accents: list[int]) -> None:
        """An accent belongs to the letter that it is drawn over. That is mostly next to it in the file, too."""
        everywhere, strays = None, 0
        for index in accents:
            accent, before = self._characters[index], self._characters[index - 1]
            if accent == " " or ("\u0300" <= accent <= "\u036f" and before[:1].isalpha()):
                continue
            near = np.arange(max(index - 3, 0), min(index + 4, len(self._codes)))
            boxes = self._ask(raw.FPDFText_GetLooseCharBox, near)
            centre = boxes[index - near[0]].view(complex).mean()
            letter = self._letter_at(centre, near, boxes)
            if letter is None and not accent.isascii() and (strays := strays + 1) <= MAX_STRAY_ACCENTS:
                indexes = np.arange(len(self._codes))
                everywhere = self._ask(raw.FPDFText_GetLooseCharBox, indexes) if everywhere is None else everywhere
                letter = self._letter_at(centre, indexes, everywhere)
            if letter is not None:
                self._characters[letter] = self._characters[letter].replace("ı", "i") + ACCENTS.get(accent, accent)
                for each in near[abs(near - index) < 2].tolist():
                    if each == index or self._is_generated(each):
                        self._set(each, "\n")  # the pieces' places decide whether they are one word

    def _letter_at(self, point: complex, indexes: Array, boxes: Array) -> int | None:
        left, top, right, bottom = boxes.T
        is_under = (
            (left < point.real) & (point.real < right) & (bottom < point.imag) & (point.imag < 1.25 * top - bottom / 4)
        )
        distances = abs(boxes[is_under].view(complex).mean(axis=1) - point)
        nearest = indexes[is_under][distances.argsort()].tolist()
        return next(
            (each for each in nearest if (base := self._characters[each][:1]).isalpha() and base not in ACCENTS), None
        )

    def _part_glyphs(self, text: str) -> None:
        """pdfium puts the words of mixed lines in the wrong order, so each of their glyphs becomes a span."""
        for line in re.finditer("[^\n]+", text):
            if RIGHT_TO_LEFT.search(line[0]):
                origins = self._ask(raw.FPDFText_GetCharOrigin, np.arange(*line.span()))
                self._stands_alone[line.start()] = True
                self._stands_alone[line.start() + 1 : line.end()] = np.diff(origins, axis=0).any(axis=1)

    def _set(self, index: int, text: str) -> None:
        self._characters[index], self._codes[index] = text, ord(text[0])

    def _is_generated(self, index: int) -> bool:
        return bool(results(raw.FPDFText_IsGenerated, [self._handle], [index])[0] == 1)

    def _ask(self, function: Any, indexes: Array) -> Array:
        return outputs(function, [self._handle] * len(indexes), indexes.tolist())


def _text_of(text_page: Any) -> str:
    """With one character for each of pdfium's indexes. Its own text leaves some out."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="replace")
    if len(text) == count:
        return text
    handles = [address(text_page)] * count
    codes, hyphens = (results(each, handles, range(count)) for each in (raw.FPDFText_GetUnicode, raw.FPDFText_IsHyphen))
    return "".join(
        HYPHEN if is_hyphen else chr(min(code, 0x10FFFF)) for code, is_hyphen in zip(codes, hyphens, strict=True)
    )
