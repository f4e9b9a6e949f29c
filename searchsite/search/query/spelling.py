"""Words that no page has: corrected to the index's own words, or reported as missing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from searchsite.corpus import content
from searchsite.search.backends.interface import Completion, Misspelling, Reader, Search
from searchsite.search.backends.queries import NOTHING, Query, Term, any_of, phrase
from searchsite.search.query.parser import Text, Tree
from searchsite.search.query.units import units_of
from searchsite.text.languages import STOP_WORDS
from searchsite.text.tokens import MAX_WORD_LENGTH, fold, is_unspaced, pieces_of, terms_of, word_spans, words_of

SHORTEST_CORRECTED, SHORTEST_FOR_TWO_EDITS = 4, 7
MOST_CORRECTED = 8
LONGEST_UNSPACED_WORD = 4


@dataclass
class Spelling:
    corrected: str | None = None
    mended: list[str] = field(default_factory=list)  # the words that were corrected, as they were typed
    missing: list[str] = field(default_factory=list)
    suggestion: str | None = None  # the query with near spellings that were not applied


def check(tree: Tree, reader: Reader, *, mend: bool = True) -> Spelling:
    places = [(text, *place) for text in tree.wanted if not text.is_prefix for place in _words_in(text)]
    words = list(dict.fromkeys(word for *_, word in places))
    found = reader.search(*(Search(_pages_with(word, reader), 1) for word in words))
    unknown = [word for word, pages in zip(words, found, strict=True) if not pages.ids]
    quoted = {word for text, *_, word in places if text.is_phrase}
    corrections = _corrections([word for word in unknown[:MOST_CORRECTED] if mend and word not in quoted], reader)

    spelling = Spelling(mended=list(corrections), missing=[word for word in unknown if word not in corrections])
    for text, start, end, word in reversed(places):
        if word in corrections:
            query = spelling.corrected or tree.source
            spelling.corrected = query[: text.start + start] + corrections[word] + query[text.start + end :]
    return spelling


def _words_in(text: Text) -> list[tuple[int, int, str]]:
    """A run of characters from a script with no spaces is one word here."""
    words: list[tuple[int, int, str]] = []
    for start, end, word in word_spans(text.text):
        if words and words[-1][1] == start and is_unspaced(word) and is_unspaced(words[-1][2]):
            words[-1] = words[-1][0], end, words[-1][2] + word
        elif word.strip("_"):
            words.append((start, end, word))
    return words


def _pages_with(word: str, reader: Reader) -> Query:
    terms, units = terms_of(word), units_of(word, reader)
    if not units:
        return NOTHING
    if is_unspaced(word) and len(terms) > LONGEST_UNSPACED_WORD:  # a sentence, of which any part will do
        return any_of(unit.anywhere() for unit in units)
    return any_of(phrase(name, terms) for name in ("exact", "aside")) if len(terms) > 1 else units[0].anywhere()


def _corrections(words: list[str], reader: Reader) -> dict[str, str]:
    asked = {word: misspelling for word in words if (misspelling := _misspelling(word))}
    if not asked:
        return {}
    near = zip(asked, reader.near_spellings(*asked.values()), strict=True)
    best = {word: _likeliest(fold(word), spellings) for word, spellings in near if spellings}
    return dict(zip(best, as_written(list(best.values()), reader), strict=True))


def _misspelling(word: str) -> Misspelling | None:
    folded = fold(word)
    if not SHORTEST_CORRECTED <= len(folded) <= MAX_WORD_LENGTH or is_unspaced(word) or word in STOP_WORDS:
        return None
    if sum(map(str.isdigit, folded)) > 1:  # a number or a version is another thing, not a typo
        return None
    name = "identifier" if len(pieces_of(word)) > 1 else "exact"
    return Misspelling(name, folded, 2 if len(folded) >= SHORTEST_FOR_TWO_EDITS else 1)


def _likeliest(typed: str, pages: dict[str, int]) -> str:
    """A doubled letter is the commonest slip, so "oter" is "otter" though more pages have "over"."""
    return min(pages, key=lambda found: (_undoubled(found) != _undoubled(typed), -pages[found], found))


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def as_written(terms: Sequence[str], reader: Reader) -> list[str]:
    """Folded terms, with the accents that the pages give them."""
    tallies = reader.completions(*(Completion("tally", f"{text}:", 1) for text in terms))
    accented = [text for text, found in zip(terms, tallies, strict=True) if text.isalnum() and not found]
    written = {}
    examples = reader.search(*(Search(Term("exact", text), 1) for text in accented)) if accented else []
    for text, example in zip(accented, examples, strict=True):
        pages = (" ".join(document.visible_texts()) for _, document in content.documents_of(example.ids))
        written[text] = next((word for page in pages for word in words_of(page) if fold(word) == text), text)
    return [written.get(text, text) for text in terms]
