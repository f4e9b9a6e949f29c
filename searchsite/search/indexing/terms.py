"""A page's text, cut into the terms of every field in one go."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, pairwise, zip_longest
from operator import itemgetter
from string import punctuation

from searchsite.search.fields import GAP, in_language
from searchsite.text.analysis import tokens
from searchsite.text.analysis.compounds import LINKS, compound_parts
from searchsite.text.analysis.languages import DEFAULT, stems_in
from searchsite.text.analysis.unspaced import IS_UNSPACED, is_unspaced, pairs_in, regrouped
from searchsite.text.analysis.word_variants import EMOJI, LONGEST_JOINED, VERSION, name_parts, variants_of, versions

BETWEEN_BLOCKS = "\0"  # no stored text has it
# No name, number or operator runs across these, so what stands between them is cut, and cached, by itself.
SEPARATORS = re.compile(r"""[(\[{;"“”]|[)\]}](?!-)|,(?!\d{3})|'(?!(?<=\w')\w)|[.:](?<=\w.)$|=(?<=\w=)(?=[\w'"]|$)""")
PUNCTUATION = punctuation.replace("_", "")  # a symbol is searched only if it stood alone
# Two shapes make up most of a manual's different chunks, and have a shortcut. Tests hold it to the long way's result.
WORD_IN_PUNCTUATION = re.compile(r"""[("“]*+([\w.-]*\w)[)"”]*+[,;.:]?""")
PLAIN_NAME = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]++)(?:[._-](?:[A-Z]?[a-z]++|[A-Z]++)){1,3}")  # os.path, Py_INCREF
MOST_PIECES = 16
CHUNKS_REMEMBERED = 160_000

# What a chunk, a run of text with no space, gives each column. Most chunks end after the first four.
Cut = tuple[str, ...]
WORDS, FOLDED, STEMS, ANY_STEM, IDENTIFIERS, OTHER_STEMS, PARTS = map(itemgetter, range(7))
NOTHING: Cut = ("", "", "", "")
WORD_OF = itemgetter(2)  # of what `text.spellings` returns


class CutText:
    """Some blocks' text, with each chunk looked up once. Every method returns terms with spaces between."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self._cuts = list(map(_cuts_in(language).__getitem__, f" {BETWEEN_BLOCKS} ".join(texts).split()))
        self._long_cuts = [cut for cut in self._cuts if len(cut) > 4]

    def words(self) -> Iterable[str]:
        return map(WORDS, self._cuts)

    def folded(self) -> str:
        return _spaced(map(FOLDED, self._cuts))

    def all_stems(self) -> str:
        """In the order of the text, and then those of other spellings, versions, emoji and pairs of characters."""
        stems, others = _spaced(map(STEMS, self._cuts)), _spaced(map(OTHER_STEMS, self._long_cuts))
        return f"{stems} {GAP} {others}" if others else stems

    def parts(self) -> str:
        """The stems of the parts of names and compounds."""
        return _spaced(map(PARTS, self._long_cuts))

    def identifiers(self) -> str:
        return _spaced(map(IDENTIFIERS, self._long_cuts))

    def stems_by_block(self) -> list[str]:
        """Every stem that a query's unit may match."""
        return _spaced(map(ANY_STEM, self._cuts)).split(BETWEEN_BLOCKS)


def word_counts(*texts: CutText) -> Counter[str]:
    counts = Counter(chain.from_iterable(text.words() for text in texts))
    return tokens.recounted(counts, {words: words for words in counts if " " in words or not words})


def _spaced(terms: Iterable[str]) -> str:
    return " ".join(filter(None, terms))


@lru_cache(maxsize=4)
def _cuts_in(language: str) -> tokens.Memo[Cut]:
    stem = stems_in(language).__getitem__
    has_compounds = language in LINKS

    def cut(chunk: str) -> Cut:
        is_one_word = chunk.isalnum() and chunk.isascii() and len(chunk) <= tokens.MAX_WORD_LENGTH
        if is_one_word and not has_compounds and not name_parts(chunk):
            word = chunk if chunk.islower() else chunk.lower()
            stems = in_language(stem(word), language)
            return word, word, stems, stems
        if chunk == BETWEEN_BLOCKS:
            return "", GAP, "", BETWEEN_BLOCKS
        if (inner := WORD_IN_PUNCTUATION.fullmatch(chunk)) and inner[1] != chunk:
            return cuts[inner[1]]
        if language == DEFAULT and PLAIN_NAME.fullmatch(chunk) and len(chunk) <= LONGEST_JOINED:
            return _cut_plain_name(chunk.lower(), stem)
        pieces = SEPARATORS.split(chunk, MOST_PIECES)
        if not 1 < len(pieces) <= MOST_PIECES or tokens.SYMBOL.fullmatch(chunk):
            return _cut(chunk, language, stem)
        return _joined([cuts[piece] for piece in pieces if len(piece) > 1 or piece not in PUNCTUATION])

    cuts = tokens.Memo(cut, CHUNKS_REMEMBERED)
    return cuts


def _joined(cuts: list[Cut]) -> Cut:
    if len(cuts) < 2:
        return cuts[0] if cuts else NOTHING
    return tuple(map(_spaced, zip_longest(*cuts)))


def _cut_plain_name(name: str, stem: Callable[[str], str]) -> Cut:
    words = name.replace(".", " ").replace("-", " ")
    pieces = words.replace("_", " ").split()
    others = ["".join(pieces)]
    if "-" in name and "." in name and "_" not in name:
        others += map("".join, pairwise(pieces))
    stems, other_stems = " ".join(map(stem, pieces)), " ".join(map(stem, others))
    return words, " ".join(pieces), stems, f"{stems} {other_stems}", " ".join(tokens.tails_of(name)), other_stems, ""


def _cut(chunk: str, language: str, stem: Callable[[str], str]) -> Cut:
    lowered = tokens.lower(chunk)
    words = tokens.words_in_chunk(lowered)
    searched = [piece for piece in "_".join(words).split("_") if 0 < len(piece) <= tokens.MAX_WORD_LENGTH]
    others = list(map(WORD_OF, variants_of(chunk)))
    parts = list(map(WORD_OF, name_parts(chunk)))
    if VERSION.search(lowered):
        others += map(WORD_OF, versions(lowered))
        parts += (word for word in searched if word[0] == "v" and word[1:].isdigit())  # v1 still finds v1.2
        searched, lowered = tokens.pieces_in(lowered), tokens.VERSION_MARK.sub("", lowered)
    folded = tokens.fold(" ".join(searched))
    if language in LINKS:
        parts += (part for word in searched for part in compound_parts(word, language))
    if not chunk.isascii():
        # A stemmer may not know a word without its accents, and many people type none.
        others += (tokens.fold(word) for word in searched if not is_unspaced(word))
        if IS_UNSPACED.search(lowered):
            searched = regrouped(searched)
            others += pairs_in(searched)
        own = set(map(stem, searched))
        others = [word for word in (*others, *EMOJI.findall(chunk)) if word and stem(word) not in own]
    identifiers = " ".join(chain.from_iterable(map(tokens.tails_of, tokens.identifiers_of(lowered))))
    stems = in_language(" ".join(map(stem, searched)), language)
    if not (identifiers or others or parts):
        return " ".join(words), folded, stems, stems
    other_stems = in_language(" ".join(map(stem, others)), language)
    part_stems = in_language(" ".join(map(stem, parts)), language)
    any_stem = _spaced((stems, other_stems, part_stems))
    return " ".join(words), folded, stems, any_stem, identifiers, other_stems, part_stems
