"""Text from pictures, by the program Tesseract on this machine."""

from typing import NamedTuple

from searchsite.extract import UnreadableError


class Word(NamedTuple):
    text: str
    left: int  # in pixels
    top: int
    width: int
    height: int

    @property
    def centre(self) -> complex:
        return complex(self.left + self.width / 2, self.top + self.height / 2)


class Scan(NamedTuple):
    """One page."""

    width: int
    height: int
    lines: list[list[Word]]


class NeedsOcrError(UnreadableError):
    """A reader's answer to a file with scanned pages. `reading.read` has them recognised, and asks again."""

    def __init__(self, scanned: list[int], page_count: int) -> None:
        super().__init__("it has scanned pages")
        self.scanned, self.page_count = scanned, page_count

    def __reduce__(self) -> tuple[type, tuple[list[int], int]]:
        return type(self), (self.scanned, self.page_count)
