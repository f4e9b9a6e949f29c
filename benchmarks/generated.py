"""A site of any size, the same every time. Words and links follow Zipf's law, as those of real sites do."""

import math
import random
from functools import cache, lru_cache
from itertools import accumulate

from searchsite.text.analysis.languages import FUNCTION_WORDS
from searchsite.text.documents import Block, Document

VOCABULARY = 2_000_000
COMMON = 8000  # beyond these, words get rarer faster, as measured for English text
COMMON_EXPONENT, RARE_EXPONENT = 1.0, 1.6
MEDIAN_WORDS, SPREAD_OF_LENGTHS = 300, 0.7
CHILDREN, CROSS_LINKS, MENU = 6, 8, 8
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
STOP_WORDS = FUNCTION_WORDS["en"].split()


@lru_cache(maxsize=200_000)
def word(rank: int) -> str:
    if rank < len(STOP_WORDS):
        return STOP_WORDS[rank]
    letters = ""
    while rank:
        rank, syllable = divmod(rank, len(SYLLABLES))
        letters += SYLLABLES[syllable]
    return letters + "k"


@cache
def _cumulative_weights() -> list[float]:
    joint = COMMON ** (RARE_EXPONENT - COMMON_EXPONENT)
    weights = (n**-COMMON_EXPONENT if n < COMMON else joint * n**-RARE_EXPONENT for n in range(2, VOCABULARY + 2))
    return list(accumulate(weights))


def words(chance: random.Random, count: int) -> list[str]:
    return list(map(word, chance.choices(range(VOCABULARY), cum_weights=_cumulative_weights(), k=count)))


def telling_words(chance: random.Random, count: int) -> list[str]:
    """No stop words, and the rest as often as they stand in text."""
    found: list[str] = []
    while len(found) < count:
        found += (each for each in words(chance, 1) if each not in STOP_WORDS)
    return found


@lru_cache(maxsize=50_000)
def title(number: int) -> str:
    chance = random.Random(f"title {number}")
    return " ".join(telling_words(chance, chance.randint(2, 5))).capitalize()


def paragraphs(number: int, median_words: int = MEDIAN_WORDS) -> list[str]:
    chance = random.Random(number)
    length = int(median_words * math.exp(chance.gauss(0, SPREAD_OF_LENGTHS))) + 20
    topic = [*title(number).lower().split(), *telling_words(chance, 6)]  # a page repeats what it is about
    text = words(chance, length - length // 10) + chance.choices(topic, k=length // 10)
    chance.shuffle(text)
    sentences = [" ".join(text[start : start + 15]).capitalize() + "." for start in range(0, length, 15)]
    return [" ".join(sentences[start : start + 4]) for start in range(0, len(sentences), 4)]


def document(number: int) -> Document:
    blocks, chance = [Block("h1", title(number))], random.Random(number)
    for place, text in enumerate(paragraphs(number)):
        if place % 3 == 2:
            blocks.append(Block("h2", " ".join(telling_words(chance, 3)), f"s{place}"))
        blocks.append(Block("text", text))
    return Document(blocks[0].text, blocks, lang="en")


def queries(count: int) -> list[str]:
    chance = random.Random("queries")
    return [" ".join(telling_words(chance, 1 + number % 4)) for number in range(count)]


def questions(count: int) -> list[str]:
    """Of two words or more, since meaning is not used for one."""
    chance = random.Random("questions")
    return [" ".join(telling_words(chance, 2 + number % 4)) for number in range(count)]


class GeneratedSite:
    """Pages /p/N, for N from `first` on. The first is the front page."""

    def __init__(self, pages: int, first: int = 0) -> None:
        self.pages, self.first = pages, first
        self.front = f"/p/{first}"

    def paths(self) -> list[str]:
        return [f"/p/{number}" for number in range(self.first, self.first + self.pages)]

    def page_at(self, path: str) -> bytes | None:
        name = path.removeprefix("/p/")
        if not name.isdigit() or not 0 <= (place := int(name) - self.first) < self.pages:
            return None
        chance, heading = random.Random(f"links {place}"), title(int(name))
        below = range(CHILDREN * place + 1, CHILDREN * (place + 1) + 1)
        popular = (int(self.pages ** chance.random()) - 1 for _ in range(CROSS_LINKS))
        body = "".join(
            f'<h2 id="s{n}">{" ".join(telling_words(chance, 3))}</h2><p>{text}</p>' if n % 3 == 2 else f"<p>{text}</p>"
            for n, text in enumerate(paragraphs(int(name)))
        )
        return (
            f'<!doctype html><html lang="en"><title>{heading}</title><nav>{self._links([*range(MENU)])}</nav>'
            f"<main><h1>{heading}</h1>{body}{self._links([*below, *popular])}</main></html>"
        ).encode()

    def _links(self, places: list[int]) -> str:
        numbers = (self.first + place for place in places if place < self.pages)
        return "<ul>" + "".join(f'<li><a href="/p/{n}">{title(n)}</a></li>' for n in numbers) + "</ul>"
