"""A page's characters as pdfium lists them, and the repairs that they need: it knows glyphs, but not spelling."""

import re
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np
from pypdfium2 import raw

from searchsite.extract.files.pdf.bidi import MARKS
from searchsite.extract.files.pdf.bulk import Array, address, outputs, results

HYPHEN = "\ufffe"  # pdfium's mark for one at a line's end
ACCENTS = {
    "`": "\u0300", "´": "\u0301", "^": "\u0302", "ˆ": "\u0302", "~": "\u0303", "˜": "\u0303", "¯": "\u0304",
    "ˉ": "\u0304", "˘": "\u0306", "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c",
    "¸": "\u0327", "˛": "\u0328",
}  # fmt: skip
ACCENT = re.compile(f"[{re.escape(''.join(ACCENTS))}{MARKS}]")
MAX_STRAY_ACCENTS = 1000  # for which the whole page is searched
# Old TeX fonts name no characters, so their ligatures come as their places in the font.
TEX_LIGATURES = {
    "\x0b": "ff", "\x0c": "fi", "\x0e": "ffi", "\x0f": "ffl", "\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi",
    "\x1f": "ffl",
}  # fmt: skip
TEX_LIGATURE = re.compile(f"[{''.join(TEX_LIGATURES)}](?=[a-z]{{2}})|(?<=[a-z]{{2}})[{''.join(TEX_LIGATURES)}]")
NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x80-\x9f\ue000-\uefff\ufffd]")
GARBLED_SHARE = 0.12
FOOTNOTE_MARK = re.compile("[0-9]{1,3}(?:,[0-9]{1,3})*")
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
LONE_LETTERS = re.compile(r" [^\W\d] [^\W\d]\s")
LETTER_SPACING = 0.1, 0.6  # in ems


class Characters:
    """`texts` has what each of pdfium's indexes stands for, and `codes` the first code point of that."""

    def __init__(self, text_page: Any, unseen: Array) -> None:
        self._handle, self.original = address(text_page), (text := _text_of(text_page))
        self.texts = list(text)
        self.codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).copy()
        for index in unseen[self.codes[unseen] != ord("\n")].tolist():
            self.put(index, " ")
        unknown = [match.start() for match in NO_CHARACTER.finditer(text) if self.texts[match.start()] != " "]
        self.is_garbled = len(unknown) > max(5, GARBLED_SHARE * len(text))  # its fonts do not say what they draw
        for index in unknown:
            self.put(index, TEX_LIGATURES[text[index]] if TEX_LIGATURE.match(text, index) else " ")
        if not self.is_garbled:
            self._attach_accents()
            self._raise_footnote_marks()
            self._close_spaced_letters()

    def put(self, index: int, text: str) -> None:
        self.texts[index], self.codes[index] = text, ord(text[:1] or "x")  # an empty one parts no word

    def is_drawn(self, index: int) -> bool:
        """pdfium adds spaces and line breaks of its own."""
        return bool(results(raw.FPDFText_GetTextObject, [self._handle], [index])[0]) and not any(
            results(raw.FPDFText_IsGenerated, [self._handle], [index])
        )

    def origins(self, indexes: Array) -> Array:
        return self._ask(raw.FPDFText_GetCharOrigin, indexes).view(complex)[:, 0]

    def corners(self, indexes: Array) -> Array:
        """The top left and the bottom right of each."""
        return self._ask(raw.FPDFText_GetLooseCharBox, indexes).view(complex)

    def ems(self, indexes: Array) -> Array:
        """Each is as long as the type is large, and points along the line. Many files scale a font of one point."""
        along, across, _ = self._ask(raw.FPDFText_GetMatrix, indexes).view(complex).T
        sizes = np.array(results(raw.FPDFText_GetFontSize, [self._handle] * len(indexes), indexes.tolist()))
        return np.asarray(sizes * abs(across) * np.exp(1j * np.angle(along)))

    def _ask(self, function: Any, indexes: Array) -> Array:
        return outputs(function, [self._handle] * len(indexes), indexes.tolist())

    def _attach_accents(self) -> None:
        """An accent belongs to the letter that it is drawn over. That is mostly next to it in the file, too."""
        strays = 0
        for index in (match.start() for match in ACCENT.finditer(self.original)):
            accent = self.texts[index]
            if accent == " " or ("\u0300" <= accent <= "\u036f" and self._is_a_letter(index - 1) and not strays):
                continue
            near = np.arange(max(index - 3, 0), min(index + 4, len(self.codes)))
            origins = self.origins(near)
            twins = [n for n in near[origins == origins[index - near[0]]].tolist() if self._is_a_letter(n)]
            if twins and accent not in ACCENTS:  # they are one glyph
                self.texts[min(twins, key=lambda n: (n < index, abs(n - index)))] += accent
                self.put(index, "")
                continue
            letter = self._letter_under(index, near, origins, self.corners(near))
            if letter is None and not accent.isascii() and (strays := strays + 1) <= MAX_STRAY_ACCENTS:
                letter = self._letter_under(index, *self._everything)
            if letter is not None:
                self.texts[letter] = self.texts[letter].replace("ı", "i") + ACCENTS.get(accent, accent)
                for each in near[abs(near - index) < 2].tolist():
                    if each == index or not self.is_drawn(each):
                        self.put(each, "\n")  # the pieces' places decide whether they are one word

    @cached_property
    def _everything(self) -> tuple[Array, Array, Array]:
        indexes = np.arange(len(self.codes))
        return indexes, self.origins(indexes), self.corners(indexes)

    def _letter_under(self, accent: int, indexes: Array, origins: Array, corners: Array) -> int | None:
        em, own = self.ems(np.array([accent]))[0], accent - indexes[0]
        xs, rise = (corners / em).real, ((origins[own] - origins) / em).imag
        offsets = abs(xs.mean(axis=1) - xs[own].mean())
        under = np.flatnonzero((offsets < abs(xs[:, 0] - xs[:, 1]) / 2) & (rise > -0.6) & (rise < 0.6))
        return next(filter(self._is_a_letter, indexes[under[offsets[under].argsort()]].tolist()), None)

    def _is_a_letter(self, index: int) -> bool:
        return (text := self.texts[index][:1]).isalpha() and text not in ACCENTS

    def _raise_footnote_marks(self) -> None:
        """One must not become a number's last digit, or a word's last letter."""
        digits = np.flatnonzero((self.codes[1:] >= ord("0")) & (self.codes[1:] <= ord("9"))) + 1
        digits = digits[self.codes[digits - 1] != ord(" ")]
        if not len(digits):
            return
        bases = np.maximum(digits - np.where(self.codes[digits - 1] == ord("\n"), 3, 1), 0)
        steps = self.origins(digits) - self.origins(bases)
        is_off = (steps.imag > 1) & (steps.real > 0)
        for digit, base, step in zip(digits[is_off].tolist(), bases[is_off].tolist(), steps[is_off], strict=True):
            small, large = abs(self.ems(np.array([digit, base])))
            if small < 0.9 * large and abs(step) < 1.2 * large and (mark := FOOTNOTE_MARK.match(self.original, digit)):
                self.texts[digit : mark.end()] = (each.translate(RAISED) for each in self.texts[digit : mark.end()])
                if self.original[max(base - 2, 0) : base + 1].isalpha():  # and no unit, such as km²
                    self.texts[base] += " "

    def _close_spaced_letters(self) -> None:
        """pdfium takes the letters of a s p a c e d word for words."""
        text, end = self.original, 0
        while match := LONE_LETTERS.search(text, end):
            start, end = text.rfind("\n", 0, match.start()) + 1, text.find("\n", match.start()) + 1 or len(text)
            if 5 * text.count(" ", start, end) < end - start or self.is_drawn(match.start() + 2):
                continue
            letters = start + np.flatnonzero(self.codes[start:end] > ord(" "))
            if len(letters) < 3:
                continue
            xs = np.sort((self.corners(letters) / self.ems(letters[:1])).real)
            gaps = (xs[1:, 0] - xs[:-1, 1]).tolist()
            is_spaced = 5 * sum(gap < LETTER_SPACING[0] for gap in gaps) < len(gaps)  # a formula has close pairs too
            if is_spaced and (usual := median(gaps)) < LETTER_SPACING[1]:
                for index, gap in zip(letters[:-1].tolist(), gaps, strict=True):
                    is_inside = self._is_a_letter(index) and text[index + 1] == " " and self._is_a_letter(index + 2)
                    if is_inside and gap < usual + 0.12 and not self.is_drawn(index + 1):
                        self.put(index + 1, "")


def _text_of(text_page: Any) -> str:
    """With one character for each of pdfium's indexes. Its own text leaves some out."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="replace")
    if len(text) == count:
        return text
    handle, text = address(text_page), ""
    for index, code in enumerate(results(raw.FPDFText_GetUnicode, [handle] * count, range(count))):
        text += HYPHEN if code == 2 and raw.FPDFText_IsHyphen(text_page, index) else chr(min(code, 0x10FFFF))
    return text
