"""Pasted commands. What the pages know tells a flag from an exclusion: `git push -f`, but `kelp -forest`."""

import re
from dataclasses import replace
from math import inf
from typing import NamedTuple

from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Query, Term, all_of, any_of, phrase
from searchsite.search.indexing.names import name_of
from searchsite.search.query.parser import MAX_CLAUSES, Occur, Text, Tree, as_flag
from searchsite.search.query.units import units_of
from searchsite.text.analysis.lexicon import is_standard_english
from searchsite.text.analysis.tokens import terms_of

NAME = re.compile(r"[a-zA-Z\d][a-zA-Z\d_-]*(?=$|[=/,:.\"'])")
WITH_A_NUMBER = re.compile(r"([a-z]?)\d+[a-z]?")  # -j4; and -10 is short for -n 10
LONGEST_BUNDLE = 8
MOST_FLAGS = MOST_COMMAND_WORDS = 8


class Signs(NamedTuple):
    """What the pages say of the text after a dash. The first three ask only pages with a word of the query."""

    is_a_flag: bool
    all_letters_are: bool
    some_letter_is: bool
    is_on_a_page: bool
    is_in_a_heading: bool


def with_flags(tree: Tree, reader: Reader) -> Tree:
    """The tree, with each exclusion that is really a flag turned into a wanted text, and no argument required."""
    return _with_loose_arguments(_with_wanted_flags(tree, reader), reader)


def _with_loose_arguments(tree: Tree, reader: Reader) -> Tree:
    """A command's quoted text is the asker's own. It helps to rank if a page has it, and is left out otherwise."""
    command = next((text.start for text in tree.texts if text.occur is Occur.MAY and not text.is_flag), inf)
    if not any(text.is_flag and text.start > command for text in tree.wanted):
        return tree
    texts: list[Text] = []
    for text in tree.texts:
        is_plain_phrase = text.is_phrase and not text.group and tree.source[text.start - 2 : text.start] == ' "'
        if not is_plain_phrase or text.start < command or text.occur is Occur.NOT:
            texts.append(text)
        elif (terms := terms_of(text.text)) and reader.has(phrase("exact", terms)):
            texts += (Text(word[0], start=text.start + word.start()) for word in re.finditer(r"\S+", text.text))
    return replace(tree, texts=tuple(texts[:MAX_CLAUSES]))


def _with_wanted_flags(tree: Tree, reader: Reader) -> Tree:
    doubtful = [(text, name) for text in tree.texts if (name := _flag_name(text, tree))][:MOST_FLAGS]
    if not doubtful:
        return tree
    units = [unit for text in tree.wanted for unit in units_of(text.text, reader)]
    units = [unit for unit in units if not unit.is_stop_word] or units
    command = any_of(unit.anywhere(aside=False) for unit in units[:MOST_COMMAND_WORDS])
    asked = [_questions(name, command, reader) for _, name in doubtful]
    found = iter(reader.search(*(Search(query, 1) for questions in asked for query in questions)))
    answers = [Signs(*[bool(next(found).ids) for _ in questions]) for questions in asked]
    flags = {text for (text, name), signs in zip(doubtful, answers, strict=True) if _is_flag(text, name, signs)}
    return replace(tree, texts=tuple(as_flag(text, tree.source) if text in flags else text for text in tree.texts))


def command_titles(texts: list[Text], reader: Reader) -> list[str]:
    """The title of a pasted command's manual: the longest run of words before the first flag that a page is called."""
    first_flag = next((place for place, text in enumerate(texts) if text.is_flag), 0)
    words = [text.text for text in texts[:first_flag]][-MOST_COMMAND_WORDS:]
    runs = [words[end - size : end] for size in (3, 2, 1) for end in range(len(words), size - 1, -1)]
    titles = [[name_of(" ".join(run), language, is_title=True) for language in reader.languages] for run in runs]
    pages = reader.frequencies(Term("whole_title", name) for names in titles for name in names) if titles else {}
    return next((names for names in titles if any(pages[Term("whole_title", name)] for name in names)), [])


def _flag_name(text: Text, tree: Tree) -> str:
    is_dashed = text.occur is Occur.NOT and tree.source[text.start - 1 : text.start] == "-"
    match = NAME.match(text.text) if is_dashed and not text.is_prefix else None
    return match[0].lower() if match else ""


def _questions(name: str, command: Query, reader: Reader) -> list[Query]:
    """For each of the `Signs`, the pages that would show it."""
    numbered = WITH_A_NUMBER.fullmatch(name)
    letters = (numbered[1] or "n") if numbered else name[: LONGEST_BUNDLE + 1]
    as_flags = [Term("identifier", f"-{letter}") for letter in letters]
    units = units_of(name, reader)[:LONGEST_BUNDLE]
    return [
        all_of([command, Term("identifier", f"-{name}")]),
        all_of([command, *as_flags]),
        all_of([command, any_of(as_flags)]),
        all_of(unit.anywhere() for unit in units),
        any_of(Term(field, stem) for field in ("title", "headings") for unit in units for stem in unit.stems),
    ]


def _is_flag(text: Text, name: str, signs: Signs) -> bool:
    if signs.is_a_flag or "=" in text.text:
        return True
    if signs.all_letters_are and len(name) <= 2 and name.isalpha():  # -la
        return True
    is_bundle = signs.all_letters_are and len(name) <= LONGEST_BUNDLE and not signs.is_in_a_heading  # -xzf, not -svn
    is_unlisted = signs.some_letter_is and not signs.is_on_a_page and name.isalnum()  # it would exclude nothing
    return (is_bundle or is_unlisted) and not is_standard_english(name)
