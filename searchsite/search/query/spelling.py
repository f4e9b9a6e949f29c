"""Words that no page has: mended from the index's own words, or reported as missing. And completion."""

from dataclasses import dataclass, field
from itertools import groupby
from string import ascii_lowercase

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query

from searchsite.corpus import content
from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.backends.embedded.schema import schema
from searchsite.search.query.parser import Occur, Text, Tree, parse
from searchsite.search.query.units import all_of, any_of, phrase, units_of
from searchsite.text.languages import STOP_WORDS
from searchsite.text.tokens import (
    MAX_WORD_LENGTH,
    fold,
    identifiers_of,
    is_unspaced,
    lower,
    pieces_of,
    terms_of,
    word_spans,
    words_of,
)  # fmt: skip

SHORTEST_MENDED, SHORTEST_FOR_TWO_EDITS = 4, 7
HEAD = 3  # letters: few enough terms share so many
MOST_MENDED = 8
SUGGESTIONS = 8
LONGEST_UNSPACED_WORD = 4


@dataclass
class Spelling:
    corrected: str | None = None
    mended: list[str] = field(default_factory=list)  # as they were typed
    missing: list[str] = field(default_factory=list)


def check(tree: Tree, reader: Reader, *, mend: bool = True) -> Spelling:
    spelling = Spelling()
    repairs: list[tuple[int, int, str]] = []
    for text in tree.wanted:
        for start, end, word in [] if text.is_prefix else _words_in(text):
            if word in spelling.missing or _is_known(word, reader):
                continue
            may_mend = mend and not text.is_phrase and len(spelling.mended) + len(spelling.missing) < MOST_MENDED
            if may_mend and (repair := _nearest(word, reader)):
                repairs.append((text.start + start, text.start + end, repair))
                spelling.mended.append(word)
            else:
                spelling.missing.append(word)
    if repairs:
        spelling.corrected = tree.source
        for start, end, repair in reversed(repairs):
            spelling.corrected = spelling.corrected[:start] + repair + spelling.corrected[end:]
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


def _is_known(word: str, reader: Reader) -> bool:
    terms, units = terms_of(word), units_of(word, reader)
    if not units:
        return False
    if is_unspaced(word) and len(terms) > LONGEST_UNSPACED_WORD:  # a sentence, of which any part will do
        query = any_of(unit.anywhere() for unit in units)
    elif len(terms) > 1:
        query = any_of(phrase(name, terms) for name in ("exact", "aside"))
    else:
        query = units[0].anywhere()
    return reader.has(query)


def _nearest(word: str, reader: Reader) -> str | None:
    folded = fold(word)
    if len(folded) < SHORTEST_MENDED or len(folded) > MAX_WORD_LENGTH or is_unspaced(word) or word in STOP_WORDS:
        return None
    if sum(map(str.isdigit, folded)) > 1:  # a number or a version is another thing, not a typo
        return None
    name = "identifier" if len(pieces_of(word)) > 1 else "exact"
    if found := _best_among(_starts_for_one_edit(folded), folded, name, 1, reader):
        return found
    edits = 2 if len(folded) >= SHORTEST_FOR_TWO_EDITS else 1
    # tantivy tells quickly whether a word is that near, but not which. Finding it means reading far more terms.
    if not reader.has(Query.fuzzy_term_query(schema(), name, folded, edits)):
        return None
    return _best_among(_starts_for_two_edits(folded), folded, name, edits, reader)


def _starts_for_one_edit(word: str) -> set[str]:
    """Its first letters as they are, and the whole word with each slip that changes them."""
    starts, alphabet = {word[:HEAD]}, _alphabet_of(word)
    for before, rest in ((word[:place], word[place:]) for place in range(HEAD)):
        starts |= {before + rest[1:], before + rest[1] + rest[0] + rest[2:]}
        starts |= {before + letter + after for letter in alphabet for after in (rest, rest[1:])}
    return starts


def _starts_for_two_edits(word: str) -> set[str]:
    """One of them may be in the first letter: one too many, one swapped, a wrong one, or one left out."""
    starts = {word[0], word[1:3], word[1] + word[0]}
    return starts | {letter + rest for letter in _alphabet_of(word) for rest in (word[:2], word[1:3])}


def _alphabet_of(word: str) -> list[str]:
    block = ord(max(word)) // 64 * 64  # where its script stands in Unicode
    letters = ascii_lowercase if word.isascii() else map(chr, range(block - 64, min(block + 128, 0xD800)))
    return [letter for letter in letters if letter.isalpha()]


def _best_among(starts: set[str], folded: str, name: str, edits: int, reader: Reader) -> str | None:
    known = dict(pair for start in starts for pair in reader.searcher.terms_with_prefix(name, start))
    near = process.extract(folded, list(known), scorer=OSA.distance, score_cutoff=edits, limit=None)
    # A doubled letter is the commonest slip, so "oter" is "otter" though more pages have "over".
    ranked = sorted(
        (distance, _undoubled(found) != _undoubled(folded), -known[found], found) for found, distance, _ in near
    )
    return next((_as_written(found, reader) for *_, found in ranked if reader.has(term(name, found))), None)


def _as_written(folded: str, reader: Reader) -> str:
    """With the accents that the pages give it."""
    if not folded.isalnum() or reader.searcher.terms_with_prefix("tally", f"{folded}:", limit=1):
        return folded
    documents = content.documents_of(reader.scores(term("exact", folded), 1))
    words = (word for _, document in documents for word in words_of(" ".join(document.visible_texts())))
    return next((word for word in words if fold(word) == folded), folded)


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def suggest(query: str, reader: Reader) -> list[str]:
    """The query with its last word completed, by words that stand on pages with the others."""
    tree = parse(query)
    last = tree.texts[-1] if tree.texts else None
    if last is None or last.is_phrase or last.start + len(last.text) < len(tree.source) or query[-1].isspace():
        return []
    typed, before = fold(lower(last.text)), tree.source[: last.start]
    earlier = [unit for text in tree.texts[:-1] if text.occur is not Occur.NOT for unit in units_of(text.text, reader)]
    contexts = [all_of(unit.anywhere() for unit in earlier[-4:])] if earlier else []
    names = ("identifier",) if identifiers_of(typed + "x") else ("exact", "identifier")
    for context in (*contexts, Query.all_query()):
        found: dict[str, float] = {}
        for name in names:
            completions = reader.searcher.terms_with_prefix(name, typed, context, SUGGESTIONS)
            found |= {text: pages if name == "exact" else pages / 2 for text, pages in completions if pages}
        if found:
            commonest = sorted(found, key=lambda text: (-found[text], text))[:SUGGESTIONS]
            return [before + _as_written(text, reader) for text in commonest]
    return []
