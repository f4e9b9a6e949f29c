"""A page's text, cut into the terms of every field in one go."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from string import punctuation
from typing import Final

from searchsite.search.fields import GAP, in_language
from searchsite.text.analysis import tokens
from searchsite.text.analysis.compounds import LINKS, compound_parts
from searchsite.text.analysis.languages import DEFAULT, stems_in
from searchsite.text.analysis.unspaced import IS_UNSPACED, is_unspaced, pairs_in, regrouped
from searchsite.text.analysis.word_variants import EMOJI, LONGEST_JOINED, VERSION, name_parts, variants_of, versions

# No name, number or operator runs across these, so what stands between them is cut, and cached, by itself.
SEPARATORS: Final = re.compile(
    r"""[(\[{;"“”]|[)\]}](?!-)|,(?!\d{3})|'(?!(?<=\w')\w)|[.:](?<=\w.)$|=(?<=\w=)(?=[\w'"]|$)"""
)
PUNCTUATION: Final = punctuation.replace("_", "")  # a symbol is searched only if it stood alone
# Two shapes make up most of a manual's different chunks, and have a shortcut. Tests hold it to the long way's result.
WORD_IN_PUNCTUATION: Final = re.compile(r"""[("“]*+([\w.-]*\w)[)"”]*+[,;.:]?""")
# Such as os.path and Py_INCREF.
PLAIN_NAME: Final = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)(?:[._-](?:[A-Z]?[a-z]++|[A-Z]++)){1,3}")
MOST_PIECES: Final = 16
CHUNKS_REMEMBERED: Final = 160_000


class Cut:
    """What a chunk, a run of text with no space, gives each field: terms with spaces between."""

    def __init__(
        self, words: str, folded: str, stems: str, identifiers: str = "", other_stems: str = "", parts: str = ""
    ) -> None:
        self.words, self.folded, self.stems = words, folded, stems
        self.identifiers, self.other_stems, self.parts = identifiers, other_stems, parts
        self.is_plain = bool(words and folded and stems) and not (identifiers or other_stems or parts)


class CutText:
    """Some blocks' text, with each chunk looked up once. Every method returns terms with spaces between."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self.words: list[str] = []  # some entries have several, or none
        self.stems_by_block: list[str] = []  # every stem that a query's unit may match
        self._folded: list[str] = []
        self._stems: list[str] = []
        self._special: list[Cut] = []
        cuts = _cuts_in(language)
        for text in texts:
            self._add_block(text, cuts)

    def _add_block(self, text: str, cuts: dict[str, Cut]) -> None:
        words, folded = self.words, self._folded
        stems: list[str] = []
        more_stems: list[str] = []
        for chunk in text.split():
            cut = cuts[chunk]
            words.append(cut.words)
            if cut.is_plain:
                folded.append(cut.folded)
                stems.append(cut.stems)
            else:
                self._special.append(cut)
                _add(folded, cut.folded)
                _add(stems, cut.stems)
                _add(more_stems, cut.other_stems)
                _add(more_stems, cut.parts)
        folded.append(GAP)
        _add(self._stems, spaced := " ".join(stems))
        self.stems_by_block.append(f"{spaced} {' '.join(more_stems)}" if more_stems else spaced)

    def folded(self) -> str:
        return " ".join(self._folded[:-1])

    def all_stems(self) -> str:
        """In the order of the text, and then those of other spellings, versions, emoji and pairs of characters."""
        stems, others = " ".join(self._stems), _spaced([cut.other_stems for cut in self._special])
        return f"{stems} {GAP} {others}" if others else stems

    def parts(self) -> str:
        """The stems of the parts of names and compounds."""
        return _spaced([cut.parts for cut in self._special])

    def identifiers(self) -> str:
        return _spaced([cut.identifiers for cut in self._special])


def word_counts(*texts: CutText) -> Counter[str]:
    counts = Counter(chain.from_iterable([text.words for text in texts]))
    return tokens.recounted(counts, {words: words for words in counts if " " in words or not words})


def _add(terms: list[str], term: str) -> None:
    if term:
        terms.append(term)


def _spaced(terms: list[str]) -> str:
    return " ".join([term for term in terms if term])


@lru_cache(maxsize=4)
def _cuts_in(language: str) -> tokens.Memo[Cut]:
    stems = stems_in(language)
    has_compounds = language in LINKS

    def cut(chunk: str) -> Cut:
        is_one_word = chunk.isalnum() and chunk.isascii() and len(chunk) <= tokens.MAX_WORD_LENGTH
        if is_one_word and not has_compounds and not name_parts(chunk):
            word = chunk if chunk.islower() else chunk.lower()
            return Cut(word, word, in_language(stems[word], language))
        if (inner := WORD_IN_PUNCTUATION.fullmatch(chunk)) and inner[1] != chunk:
            return cuts[inner[1]]
        if language == DEFAULT and PLAIN_NAME.fullmatch(chunk) and len(chunk) <= LONGEST_JOINED:
            return _cut_plain_name(chunk.lower(), stems)
        return _cut_at_separators(chunk, language, cuts)

    cuts = tokens.Memo(cut, CHUNKS_REMEMBERED)
    return cuts


def _cut_at_separators(chunk: str, language: str, known: dict[str, Cut]) -> Cut:
    pieces = SEPARATORS.split(chunk, MOST_PIECES)
    if not 1 < len(pieces) <= MOST_PIECES or tokens.SYMBOL.fullmatch(chunk):
        return _cut(chunk, language, stems_in(language))
    cuts = [known[piece] for piece in pieces if len(piece) > 1 or piece not in PUNCTUATION]
    if len(cuts) == 1:
        return cuts[0]
    return Cut(
        _spaced([cut.words for cut in cuts]),
        _spaced([cut.folded for cut in cuts]),
        _spaced([cut.stems for cut in cuts]),
        _spaced([cut.identifiers for cut in cuts]),
        _spaced([cut.other_stems for cut in cuts]),
        _spaced([cut.parts for cut in cuts]),
    )


def _cut_plain_name(name: str, stems: dict[str, str]) -> Cut:
    words = name.replace(".", " ").replace("-", " ")
    pieces = words.replace("_", " ").split()
    others = ["".join(pieces)]
    if "-" in name and "." in name and "_" not in name:
        others += map("".join, pairwise(pieces))
    identifiers = " ".join(tokens.tails_of(name))
    return Cut(words, " ".join(pieces), _stemmed(pieces, stems, DEFAULT), identifiers, _stemmed(others, stems, DEFAULT))


def _cut(chunk: str, language: str, stems: dict[str, str]) -> Cut:
    lowered = tokens.lower(chunk)
    words = tokens.words_in_chunk(lowered)
    searched = [piece for word in words for piece in tokens.pieces_of(word)]
    others = [word for _, _, word in variants_of(chunk)]
    parts = [word for _, _, word in name_parts(chunk)]
    if "." in lowered and VERSION.search(lowered):
        others += [word for _, _, word in versions(lowered)]
        parts += [word for word in searched if word[0] == "v" and word[1:].isdigit()]  # v1 still finds v1.2
        searched, lowered = tokens.pieces_in(lowered), tokens.VERSION_MARK.sub("", lowered)
    folded = tokens.fold(" ".join(searched))
    if language in LINKS:
        parts += [part for word in searched for part in compound_parts(word, language)]
    if not chunk.isascii():
        # A stemmer may not know a word without its accents, and many people type none.
        others += [tokens.fold(word) for word in searched if not is_unspaced(word)]
        if IS_UNSPACED.search(lowered):
            searched = regrouped(searched)
            others += pairs_in(searched)
        own = {stems[word] for word in searched}
        others = [word for word in (*others, *EMOJI.findall(chunk)) if word and stems[word] not in own]
    return Cut(
        " ".join(words),
        folded,
        _stemmed(searched, stems, language),
        " ".join([tail for name in tokens.identifiers_of(lowered) for tail in tokens.tails_of(name)]),
        _stemmed(others, stems, language),
        _stemmed(parts, stems, language),
    )


def _stemmed(words: list[str], stems: dict[str, str], language: str) -> str:
    return in_language(" ".join([stems[word] for word in words]), language) if words else ""
