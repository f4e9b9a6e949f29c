"""The words that OCR has found in a picture, as a page."""

import cmath
from statistics import median

from searchsite.extract.files.pdf.bidi import RIGHT_TO_LEFT, reordered
from searchsite.extract.files.pdf.pages import Page, rows_from
from searchsite.extract.files.pdf.spans import Span
from searchsite.extract.ocr import Scan, Word

BODY_SIZE = 11  # points: a picture has no scale of its own
LARGE = 1.4  # times the usual height of a line; less may only be a line with more tall letters


def add_scan(page: Page, scan: Scan) -> None:
    if not scan.lines:
        return
    turn = _turn(scan.lines)
    heights = [_height(line, turn) for line in scan.lines]
    usual = median(height for line, height in zip(scan.lines, heights, strict=True) for _ in line)
    turn *= BODY_SIZE / usual
    corners = [(complex(x, y) * turn).imag for x in (0, scan.width) for y in (0, scan.height)]
    spans: list[Span] = []
    for line, height in zip(scan.lines, heights, strict=True):
        size = BODY_SIZE * (round(2 * height / usual) / 2 if height > LARGE * usual else 1)
        y = median((word.centre * turn).imag for word in line) - min(corners) + size / 3
        for word in line:
            x, half = (word.centre * turn).real, abs(turn) * _extent(word, turn).real / 2
            spans.append(Span(f"{reordered(word.text)} ", x - half, x + half, y, size, len(spans)))
    page.turned = [page.rows, *page.turned]  # a stamp that is text
    page.rows, page.height, page.artifacts = rows_from(spans), max(corners) - min(corners), []


def _turn(lines: list[list[Word]]) -> complex:
    """What makes the lines level: paper is scanned askew, sideways or upside down."""
    ways = [
        (line[-1].centre - line[0].centre) * (-1 if RIGHT_TO_LEFT.match(line[0].text) else 1)
        for line in lines
        if len(line) > 2
    ]
    if not (overall := sum(ways)):
        return 1
    return cmath.rect(1, -cmath.phase(overall) - median(cmath.phase(way / overall) for way in ways))


def _extent(word: Word, turn: complex) -> complex:
    """Along the line, and across it."""
    is_level = abs(turn.real) > abs(turn.imag)
    return complex(word.width, word.height) if is_level else complex(word.height, word.width)


def _height(line: list[Word], turn: complex) -> float:
    heights = sorted(_extent(word, turn).imag for word in line)
    return max(heights[len(heights) * 3 // 4], 1)
