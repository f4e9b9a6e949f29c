"""A spider's `-a` arguments, checked before anything is stored or fetched."""

from collections.abc import Callable
from typing import Any

from searchsite.config import parse_number, parse_switch
from searchsite.corpus.sites import options
from searchsite.corpus.sites.seeds import parse_seed, read_seeds
from searchsite.errors import InputError
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.lists import check_entry, parse_words


def _word(text: str) -> str:
    try:
        return check_entry(text)
    except InputError as error:
        raise InputError(f"word: {error}") from None


PARSERS: dict[str, Callable[[str], Any]] = options.PARSERS | {
    "seeds": read_seeds,
    "url": parse_seed,
    "words": lambda path: parse_words(read_text(path), path or "words"),
    "word": _word,
    "continuous": lambda text: parse_switch("continuous", text),
    "seconds": lambda text: parse_number("seconds", text, least=0.1, most=86_400),
    "beyond": lambda text: parse_number("beyond", text, whole=True, most=1000),
    "robots": lambda text: options.choice("robots", text, ("obey", "ignore")),
    "max_text": lambda text: parse_number("max_text", text, whole=True),
    "output": str,
    "run": lambda text: parse_number("run", text, whole=True, least=1, most=2**62),
}
