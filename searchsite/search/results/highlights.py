"""Where a query's words stand in a text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from math import fsum, inf
from typing import Final

from rapidfuzz.distance import Prefix

from searchsite.search.page_texts.folded_texts import Flags, FoldedTexts, bare
from searchsite.search.query.parser import FLAG, Text, Tree
from searchsite.search.query.synonyms import Listed, equivalents_in
from searchsite.search.query.units import WHOLE_VERSION
from searchsite.search.results.likely_chunks import likely_chunks
from searchsite.search.results.unspaced_words import RUN, UnspacedWords, term_of
from searchsite.text.analysis import tokens, word_variants
from searchsite.text.analysis.compounds import compound_parts
from searchsite.text.analysis.languages import STOP_WORDS, stems_in
from searchsite.text.analysis.tokens import MAX_WORD_LENGTH, VERSION_MARK, Memo, fold, is_unspaced, lower, pieces_in
from searchsite.text.analysis.word_variants import EMOJI, Placed

Span = tuple[int, int]
PIECE: Final = re.compile(r"[^_]+")
PLAIN_WORD: Final = re.compile(r"""[("]*([A-Za-z][a-z]*|[A-Z]+)[)",.:;]*""")  # with no other spelling, and no parts
NEXT_WORD: Final = re.compile(r"[^\W_]")
PUNCTUATION: Final = frozenset("-,.:;?!()'\"")  # beside words, one of these is no operator
BRITISH_ENDING: Final = re.compile(r"(?:(?<=\w{3}o)r(?:it|abl|hood|al)?|(?<=\w{3}[iy])z|(?<=\w\w[tb])er|(?<=\w\wen)s)$")
DIGRAPH: Final = re.compile("(?<=[aou])e|(?<=a)a")


class Highlighter:
    def __init__(self, tree: Tree, language: str, idfs: Mapping[str, float] | None = None) -> None:
        """`idfs` say, by folded term, which words explain a match best."""
        self._language, self._stems, self._idfs = language, stems_in(language), idfs or {}
        self._unspaced = UnspacedWords()
        self._signs = {sign for text in tree.wanted for sign in _signs_in(text, is_alone=len(tree.wanted) == 1)}
        self._any_sign = re.compile("|".join(map(_sign_pattern, sorted(self._signs, key=len, reverse=True))))
        self.prefixes = tuple(tokens.terms_of(text.text)[-1] for text in tree.wanted if text.is_prefix)

        quoted = [self._quoted_words(text) for text in tree.wanted if text.is_phrase]
        loose = [word for text in tree.wanted if not text.is_phrase for word in self._loose_words(text)]
        loose = [word for word in loose if word not in STOP_WORDS] or ([] if quoted else loose)
        loose += [words[0] for words in quoted if len(words) == 1]
        words = [word for words in (loose, *quoted) for word in words if not is_unspaced(word)]
        self._phrases = {tuple(map(fold, words)) for words in quoted if len(words) > 1}
        self._only_in_phrases = {term for phrase in self._phrases for term in phrase} - set(map(fold, loose))
        self._terms = set(map(fold, words))
        self._by_stem = {self._stems[word]: fold(word) for word in words}
        self._seen: dict[str, list[Placed]] = {}  # by chunk
        self._found: dict[str, list[Placed]] = {}  # by text

        # Every form of a word starts with one of these, which `in` finds far faster than a tokenizer would.
        starts_by_term = {term: {term} for term in (*self._terms, *self.prefixes)}
        for stem, term in self._by_stem.items():
            starts_by_term[term].add(_start(fold(stem), term))
        for own in starts_by_term.values():
            own |= {DIGRAPH.sub("", start) for start in own}  # mueller finds Müller
        starts_by_term |= {term: {term} for term in self._unspaced.terms}
        self._starts: list[str] = []
        for start in sorted(set(map(bare, chain(*starts_by_term.values()))) - {""}):
            if not self._starts or not start.startswith(self._starts[-1]):
                self._starts.append(start)
        self._marks = [mark.encode() for mark in (*self._starts, *map(bare, self._signs))]
        self._starts_with_terms = [
            (start.encode(), term)
            for term, own in starts_by_term.items()
            for start in self._starts
            if any(bare(each).startswith(start) for each in own)
        ]

    def worth(self, term: str) -> float:
        return self._idfs.get(term, 1.0) * (0.1 if term in STOP_WORDS else 1)

    def worth_of(self, found: Iterable[Placed]) -> float:
        """Each term counts once. A plain sum would break ties by the order of the set, which differs by process."""
        return fsum(map(self.worth, {term for _, _, term in found}))

    def most_worth_at(self, flags: Mapping[bytes, Flags], place: int) -> float:
        """No less than the worth of what `find` has in that text, and far quicker."""
        if self._signs:
            return inf
        return fsum(map(self.worth, {term for start, term in self._starts_with_terms if flags[start] >> 8 * place & 1}))

    def may_be_in(self, folded: str) -> int:
        """How many of the words the folded, lower-case text has at most."""
        text = bare(folded)
        return sum(start in text for start in self._starts) + sum(sign in folded for sign in self._signs)

    def flags_in(self, folded: FoldedTexts) -> dict[bytes, Flags]:
        """For each sign and each start of a word, the texts that have it."""
        flags = {start: folded.bare.flags(start) for start in map(str.encode, self._starts)}
        return flags | {sign: folded.written.flags(sign) for sign in map(str.encode, self._signs)}

    def places_by_term(self, folded: FoldedTexts) -> dict[str, set[int]]:
        """The texts that may have each term."""
        places = {sign: set(folded.written.places_with(sign.encode())) for sign in self._signs}
        for start, term in self._starts_with_terms:
            places.setdefault(term, set()).update(folded.bare.places_with(start))
        return places

    def find(self, text: str) -> list[Placed]:
        """Each place, with the query's term that it stands for. Places may overlap."""
        if (found := self._found.get(text)) is None:  # a snippet's block is asked about several times
            found = self._found[text] = self._places_and_phrases(text)[0]
        return found

    def spans(self, text: str) -> list[Span]:
        """A quoted phrase is one span, and so are neighbours that make one name, like os.path or 图书馆."""
        places, phrases = self._places_and_phrases(text) if self._phrases else (self.find(text), [])
        spans: list[Span] = []
        for start, end in sorted([*[place[:2] for place in places], *phrases]):
            if spans and text[spans[-1][1] : start] in ("", "_", ".", "-"):
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def _quoted_words(self, text: Text) -> list[str]:
        """In a script without spaces, each run is one."""
        words: list[str] = []
        end = 0
        for run in RUN.finditer(text.text):
            self._unspaced.add_whole(run[0])
            words += (*pieces_in(text.text[end : run.start()]), term_of(run[0]))
            end = run.end()
        return [word for word in (*words, *pieces_in(text.text[end:])) if fold(word)]

    def _loose_words(self, text: Text) -> list[str]:
        for run in RUN.findall(text.text):
            self._unspaced.add_whole(run)
            self._unspaced.add_words(run)
        if text.text.lower() in self._signs:
            return []
        spaced = lower(RUN.sub(" ", text.text))
        if text.is_prefix:
            return pieces_in(spaced)[:-1]
        others = [word for *_, word in word_variants.variants_of(text.text)]
        return [*pieces_in(WHOLE_VERSION.sub(" ", spaced)), *map(fold, WHOLE_VERSION.findall(spaced)), *others]

    def _places_and_phrases(self, text: str) -> tuple[list[Placed], list[Span]]:
        found: list[Placed] = []
        for start, chunk in likely_chunks(text, self._marks):
            if (places := self._seen.get(chunk)) is None:
                places = self._seen[chunk] = sorted(set(self._find_in_chunk(chunk)))
            for first, last, term in places:
                found.append((start + first, start + last, term))
        if not self._phrases:
            return found, []
        phrases = [places for phrase in self._phrases for places in _in_a_row(phrase, found, text)]
        quoted = {place for places in phrases for place in places}
        kept = [place for place in found if place[2] not in self._only_in_phrases or place in quoted]
        return kept, [(places[0][0], places[-1][1]) for places in phrases]

    def _find_in_chunk(self, chunk: str) -> Iterator[Placed]:
        if self._signs:
            yield from [(*sign.span(), fold(sign[0].lower())) for sign in self._any_sign.finditer(chunk)]
        if not chunk.isascii():
            yield from self._unspaced.find(chunk)
        for start, end, word in (_remembered_words_in if len(chunk) <= MAX_WORD_LENGTH else _words_in)(
            chunk, self._language
        ):
            if term := self._term_for(word):
                yield start - bool(start and VERSION_MARK.match(chunk, start - 1)), end, term

    def _term_for(self, word: str) -> str:
        if (folded := fold(word)) in self._terms:
            return folded
        if term := self._by_stem.get(self._stems[word]) or self._by_stem.get(self._stems[folded]):
            return term
        return next(filter(folded.startswith, self.prefixes), "")


Highlighters = Memo[Highlighter]  # by language


def highlighters_for(
    tree: Tree, idfs: Mapping[str, float] | None = None, equivalents: Iterable[Listed] | None = None
) -> Highlighters:
    """They mark the query's synonyms too. The stages of a search share them, and so read no text twice."""
    listed = equivalents_in(tree) if equivalents is None else equivalents
    others = [Text(other, is_phrase=True) for each in listed for other in each.others]
    return Memo(partial(Highlighter, replace(tree, texts=(*tree.texts, *others)) if others else tree, idfs=idfs))


def _words_in(chunk: str, language: str) -> list[Placed]:
    """Every word that the index has for it."""
    if plain := PLAIN_WORD.fullmatch(chunk):
        word = plain[1].lower()
        if not compound_parts(word, language):
            return [(*plain.span(1), word)]
    words = []
    for word in tokens.WORD.finditer(VERSION_MARK.sub(" ", chunk)):
        for piece in () if is_unspaced(word[0]) else PIECE.finditer(chunk, *word.span()):
            (start, end), lowered = piece.span(), lower(piece[0])
            words.append((start, end, lowered))
            for part in compound_parts(lowered, language):
                at = start + lowered.find(part)
                is_aligned = len(lowered) == end - start  # not if ß has become two letters
                words.append((at, at + len(part), part) if is_aligned else (start, end, part))
    return [
        *words,
        *word_variants.variants_of(chunk),
        *word_variants.name_parts(chunk),
        *word_variants.versions(chunk),
    ]


_remembered_words_in = lru_cache(maxsize=10_000)(_words_in)


def _signs_in(text: Text, *, is_alone: bool) -> list[str]:
    """What is marked as it is written: operators, emoji and flags such as -f."""
    if text.is_short_flag and text.text[1:].isalnum() and text.text.isascii() and (len(text.text) == 2 or not is_alone):
        return [text.text.lower()]
    operators = [name for name in tokens.identifiers_of(text.text) if not NEXT_WORD.search(name) and "_" not in name]
    return [sign for sign in operators if is_alone or sign not in PUNCTUATION] + EMOJI.findall(text.text)


def _sign_pattern(sign: str) -> str:
    if EMOJI.match(sign):
        return f"{re.escape(sign)}[\U0001f3fb-\U0001f3ff\ufe0f]?"
    if FLAG.match(sign):
        return rf"(?<![\w-])[-\u2010\u2011\u2212](?i:{sign[1:]})(?![\w-])"
    if len(sign) == 1 and sign.isascii():
        return f"^{re.escape(sign)}$"
    return rf"(?<![-+*/<>=~!@#%^&|]){re.escape(sign)}(?![-+*/<>=~!@#%^&|])"  # -> is not the start of ->>


def _in_a_row(phrase: tuple[str, ...], found: list[Placed], text: str) -> Iterator[list[Placed]]:
    """Each time that the phrase's terms follow each other with no other word between."""
    ends = {(start, term): end for start, end, term in found}
    for first in [place for place in found if place[2] == phrase[0]]:
        places = [first]
        for term in phrase[1:]:
            following = NEXT_WORD.search(text, places[-1][1])
            if not following or (following.start(), term) not in ends:
                break
            places.append((following.start(), ends[following.start(), term], term))
        else:
            yield places


def _start(stem: str, term: str) -> str:
    """A stem's last letters may be its own: happy, happiness, happi. British spelling has others there too."""
    shared = BRITISH_ENDING.sub("", stem)
    shared = shared[: Prefix.similarity(shared, term)]
    return (shared[:-1] if len(shared) > 3 and shared[-1] in "iye" else shared) or term
