"""What every converter gives, and how it refuses a file."""

from dataclasses import dataclass

from searchsite.extract import UnreadableError
from searchsite.reasons import Reason

MAX_CHARACTERS = 10_000_000


@dataclass
class Converted:
    """A file as HTML, with what it says about itself."""

    html: str = ""
    title: str = ""
    author: str = ""
    created: str = ""
    modified: str = ""
    language: str = ""
    largest_text: str = ""  # on a PDF's first page


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UnreadableError(f"too large: it has more than {MAX_CHARACTERS:,} characters", Reason.TOO_LARGE)


def damaged() -> UnreadableError:
    return UnreadableError("the file is damaged or incomplete", Reason.DAMAGED)


def locked() -> UnreadableError:
    return UnreadableError("the file is locked with a password", Reason.LOCKED)
