"""The nearest spelling that the pages have for a word, and whether it is safe to search for that instead."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from searchsite.corpus.writing import content
from searchsite.search.backends.interface import Completion, Misspelling, Reader, Search
from searchsite.search.backends.queries import EVERYTHING, Query, Term
from searchsite.search.query.language import other_languages
from searchsite.search.query.parser import Tree
from searchsite.text.analysis.compounds import compound_parts
from searchsite.text.analysis.languages import DEFAULT, STOP_WORDS
from searchsite.text.analysis.lexicon import forms_of, is_listed, is_standard_english
from searchsite.text.analysis.tokens import MAX_WORD_LENGTH, fold, is_unspaced, pieces_of, words_of

SHORTEST_CORRECTED, SHORTEST_FOR_TWO_EDITS = 4, 7
MOST_CANDIDATES = MOST_CONTEXT_WORDS = 6
MOST_WORD_LISTS = 3  # each takes up to a second to load, and with many, most typos would be a word somewhere
ALL_LANGUAGES = 50
PAGES_OF_A_TYPO, TIMES_AS_COMMON = 3, 5


class Correction(NamedTuple):
    text: str
    is_sure: bool  # if not, it is only offered


def corrections_of(
    words: Mapping[str, str], context: Sequence[Query], tree: Tree, reader: Reader
) -> dict[str, Correction]:
    """`words` maps each unknown word to how it was typed. `context` has the pages of each other word."""
    asked = {word: misspelling for word in words if (misspelling := _misspelling(word))}
    if not asked:
        return {}
    near = _near_spellings(asked.values(), reader)
    longer = reader.completions(*(Completion(each.field, each.term, 1, EVERYTHING) for each in asked.values()))
    candidates = {
        word: [Term(each.field, text) for text in _likeliest_first(each.term, found)[:MOST_CANDIDATES]]
        for (word, each), found in zip(asked.items(), near, strict=True)
    }
    context = context[:MOST_CONTEXT_WORDS] if any(near) else []
    languages = _languages_of([*context, *(term for terms in candidates.values() for term in terms)], reader)
    foreign = other_languages(words_of(" ".join(text.text for text in tree.wanted)), words) if any(near) else []
    spoken = _query_languages(tree, foreign, [languages[query] for query in context], reader)
    main = (spoken or reader.languages)[0]

    chosen = {}
    for (word, terms), completed in zip(candidates.items(), longer, strict=True):
        folded, written = asked[word].term, words[word].lower()
        terms = [term for term in terms if not spoken or not set(spoken).isdisjoint(languages[term])]
        terms.sort(key=lambda term: main not in languages[term])
        if completed:  # the start of a word is no typo for another word
            terms = [term for term in terms if str(term.value).startswith(folded)]
        if terms:
            text, its_languages = str(terms[0].value), languages[terms[0]]
            lists = dict.fromkeys([DEFAULT, *(spoken or reader.languages)[:MOST_WORD_LISTS], *its_languages[:1]])
            is_foreign = not spoken and main not in its_languages and _may_mean_another(written, text, main)
            is_real = any(_is_real(written, text, language) for language in lists)
            chosen[word] = Correction(text, not is_real and not is_foreign)
        elif completed:
            chosen[word] = Correction(next(iter(completed)), False)
    texts = as_written([each.text for each in chosen.values()], reader)
    return {word: each._replace(text=text) for (word, each), text in zip(chosen.items(), texts, strict=True)}


def _misspelling(word: str) -> Misspelling | None:
    folded = fold(word)
    if not SHORTEST_CORRECTED <= len(folded) <= MAX_WORD_LENGTH or is_unspaced(word) or word in STOP_WORDS:
        return None
    if sum(map(str.isdigit, folded)) > 1:  # a number or a version is another thing, not a typo
        return None
    name = "identifier" if len(pieces_of(word)) > 1 else "exact"
    return Misspelling(name, folded, 2 if len(folded) >= SHORTEST_FOR_TWO_EDITS else 1)


def _near_spellings(typed: Collection[Misspelling], reader: Reader) -> list[dict[str, int]]:
    """Pages have typos too: the "committ" of one gives way to the "commit" of many.

    A word with nothing near it is tried in the same way, since doubling the wrong letter is two edits.
    """
    near = reader.near_spellings(*typed)
    for each, found in zip(typed, near, strict=True):
        for rare in [text for text, pages in found.items() if pages <= PAGES_OF_A_TYPO] if found else [each.term]:
            least = max(TIMES_AS_COMMON * found.get(rare, 0), 1)
            slips = reader.frequencies(Term(each.field, text) for text in _common_slips(rare))
            if not (terms := [term for term, pages in slips.items() if pages >= least]):  # with replaced pages
                continue
            visible = zip(terms, reader.search(*(Search(term, total=True) for term in terms)), strict=True)
            commoner = {str(term.value): hits.total for term, hits in visible if hits.total >= least}
            if commoner and not _is_real(rare, min(commoner), reader.languages[0]):
                found.pop(rare, None)
                found |= commoner
    return near


def _common_slips(word: str) -> set[str]:
    """The word with two letters swapped, or with one doubled, one undoubled, or both."""
    swapped = {word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1)}
    single = {word, *(word[:n] + word[n + 1 :] for n in range(1, len(word)) if word[n] == word[n - 1])}
    doubled = {text[: n + 1] + text[n:] for text in single for n in range(len(text))}
    return (swapped | single | doubled) - {word}


def _likeliest_first(typed: str, pages: dict[str, int]) -> list[str]:
    """A doubled letter is the commonest slip, so "oter" is "otter" though more pages have "over"."""
    return sorted(pages, key=lambda found: (_undoubled(found) != _undoubled(typed), -pages[found], found))


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _languages_of(queries: list[Query], reader: Reader) -> dict[Query, list[str]]:
    """Those of each query's pages, the commonest first."""
    if len(reader.languages) == 1:
        return dict.fromkeys(queries, reader.languages)
    found = reader.search(*(Search(query, facets=("lang",), facet_values=ALL_LANGUAGES) for query in queries))
    return {query: list(each.facets["lang"]) for query, each in zip(queries, found, strict=True)}


def _query_languages(tree: Tree, foreign: list[str], of_words: list[list[str]], reader: Reader) -> list[str]:
    """Those of its filters, of its unknown words, or of the pages with most of its other words. Empty if none tells."""
    if filtered := [each.value for each in tree.filters if each.name == "lang" and not each.negated]:
        return filtered
    votes = Counter(language for languages in of_words for language in languages)
    return foreign or [language for language in reader.languages if votes and votes[language] == max(votes.values())]


def _is_real(word: str, near: str, language: str) -> bool:
    if language != "en":
        return is_listed(word, language) or bool(compound_parts(word.casefold(), language))
    # The longer list has some common misspellings too, which are wrong in a doubled letter or in the order of two.
    is_common_slip = _undoubled(word) == _undoubled(near) or sorted(word) == sorted(near)
    return is_standard_english(word) or (not is_common_slip and is_listed(word, language))


def _may_mean_another(typed: str, near: str, language: str) -> bool:
    """Whether `language` has a likelier word than `near`: on an English site, adress is not the French adresse."""
    if is_listed(near, language):
        return False
    letters, forms = {*ascii_lowercase, *typed, ""}, forms_of(language)
    cuts = [(typed[:place], typed[place:]) for place in range(len(typed) + 1)]
    edited = {before + letter + rest[skip:] for before, rest in cuts for letter in letters for skip in (0, 1)}
    edited |= {before + rest[1::-1] + rest[2:] for before, rest in cuts}
    return OSA.distance(fold(typed), near) > 1 or any(word in forms for word in edited)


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
