"""Which pages a query matches, whatever their order."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby, pairwise

from searchsite.search.backends.fields import NO_DATE
from searchsite.search.backends.interface import Completion, Reader
from searchsite.search.backends.queries import (
    EVERYTHING,
    NOTHING,
    Bool,
    Prefix,
    Query,
    Range,
    Term,
    all_of,
    any_of,
    filtered,
    phrase,
)
from searchsite.search.indexing.names import name_of
from searchsite.search.query.idf import idfs_of
from searchsite.search.query.parser import Filter, Occur, Text, Tree
from searchsite.search.query.units import Unit, stems_of, units_of
from searchsite.text.languages import STOP_WORDS
from searchsite.text.tokens import identifiers_of, is_unspaced, lower, pieces_of, terms_of, words_of
from searchsite.text.urls import canonical, parts_of

MAX_UNITS = 48
MOST_WORDS_OF_A_NAME = 5
MAX_COMPLETIONS = 12  # of a prefix, for ranking and highlights; every completion matches

Completions = dict[Text, list[str]]  # of each prefix's last term


@dataclass
class Match:
    """A query, read against one index."""

    tree: Tree
    pages: Query
    is_narrowed: bool = False  # by something required, excluded or filtered
    units: list[Unit] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    completions: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the whole query as one term, in each language
    titles: list[str] = field(default_factory=list)  # the same with its stop words
    partial_names: list[list[str]] = field(default_factory=list)  # the same for each word, and each two
    idfs: dict[Unit, float] = field(default_factory=dict)
    allowed: Query = EVERYTHING  # what quotes, +, - and filters leave, apart from the other words

    @property
    def content_units(self) -> list[Unit]:
        """Stop words help to rank, but match only in a query that has nothing else."""
        return [unit for unit in self.units if not unit.is_stop_word] or self.units

    telling_units = content_units  # its released name


def counted_words(tree: Tree) -> list[str]:
    """The query's words as the dictionary counts them: a quoted phrase is one, and so is a run of Chinese."""
    keys = [key for text in tree.wanted if not text.is_prefix for key in _keys_of(text)]
    return list(dict.fromkeys([key for key in keys if key not in STOP_WORDS] or keys))[:MAX_UNITS]


def _keys_of(text: Text) -> list[str]:
    words = words_of(text.text)
    if text.is_phrase:
        return [" ".join(words)]
    runs = ((unspaced, list(run)) for unspaced, run in groupby(words, is_unspaced))
    return [key for unspaced, run in runs for key in ([" ".join(run)] if unspaced else run)]


def read(tree: Tree, reader: Reader) -> Match:
    match = Match(tree, NOTHING)
    optional, completions = [], _completions(tree, reader)
    for text in tree.wanted:
        if text.is_prefix:
            match.completions += completions[text]
            optional.append(_whole(text, reader, completions))
        else:
            match.units += units_of(text.text, reader)
            match.identifiers += (name for chunk in lower(text.text).split() for name in identifiers_of(chunk))
    match.units = list(dict.fromkeys(match.units))[:MAX_UNITS]
    match.identifiers = list(dict.fromkeys(match.identifiers))[:MAX_UNITS]
    plain = " ".join(text.text for text in tree.wanted if not text.is_prefix)
    match.names, match.titles = _names(plain, reader), _names(plain, reader, is_title=True)
    chunks = [chunk for chunk in plain.split() if lower(chunk) not in STOP_WORDS]
    if 1 < len(chunks) <= MOST_WORDS_OF_A_NAME:
        parts = [*chunks, *map(" ".join, pairwise(chunks) if len(chunks) > 2 else ())]
        match.partial_names = [_names(part, reader) for part in dict.fromkeys(parts)]
    optional += (unit.anywhere() for unit in match.content_units)
    optional += (Term(field, name) for name in match.names for field in ("definition", "link_name"))
    optional += (Term("whole_title", title) for title in match.titles)
    if not match.units:
        optional += (Term("identifier", symbol) for symbol in match.identifiers)

    match.idfs = idfs_of(match.units, reader)
    match.allowed = _allowed(tree, reader, completions)
    if tree.wanted and not any(text.occur is Occur.MUST for text in tree.texts):
        match.pages = filtered(any_of(optional), match.allowed)
    else:
        match.pages = match.allowed
    match.is_narrowed = bool(tree.filters) or any(text.occur is not Occur.MAY or text.is_prefix for text in tree.texts)
    return match


def _completions(tree: Tree, reader: Reader) -> Completions:
    prefixes = [text for text in tree.texts if text.is_prefix]
    asked = [Completion("exact", terms_of(text.text)[-1], MAX_COMPLETIONS) for text in prefixes]
    return dict(zip(prefixes, map(list, reader.completions(*asked)), strict=True)) if asked else {}


def _allowed(tree: Tree, reader: Reader, completions: Completions) -> Query:
    required = [_whole(text, reader, completions) for text in tree.texts if text.occur is Occur.MUST]
    for name in dict.fromkeys(each.name for each in tree.filters if not each.negated):
        choices = [_filtered(each) for each in tree.filters if each.name == name and not each.negated]
        required.append(all_of(choices) if name in ("after", "before") else any_of(choices))
    excluded = [_whole(text, reader, completions) for text in tree.texts if text.occur is Occur.NOT]
    excluded += (_filtered(each) for each in tree.filters if each.negated)
    return Bool(must=tuple(required or [EVERYTHING]), must_not=tuple(excluded)) if required or excluded else EVERYTHING


def _names(text: str, reader: Reader, is_title: bool = False) -> list[str]:
    return [name for language in reader.languages if (name := name_of(text, language, is_title))]


def _whole(text: Text, reader: Reader, completions: Completions) -> Query:
    """The pages that have all of this text. An exclusion looks at the main text alone: every page has the menu."""
    terms = terms_of(text.text)
    fields = ("exact",) if text.occur is Occur.NOT else ("exact", "aside")
    if text.in_title:
        return _in_title(text, reader, completions)
    if text.is_prefix:
        return any_of(Prefix(name, tuple(terms)) for name in fields)
    if text.is_phrase or len(terms) > 1:
        return any_of(phrase(name, terms) for name in fields)
    return units_of(text.text, reader)[0].anywhere(aside="aside" in fields, link_text=False)


def _in_title(text: Text, reader: Reader, completions: Completions) -> Query:
    pieces = [piece for word in words_of(text.text) for piece in pieces_of(word)]
    by_language = [list(stems) for stems in zip(*(stems_of(piece, reader.languages) for piece in pieces), strict=True)]
    if text.is_prefix:
        # The title has stems only, and "runni" is longer than that of "running".
        whole = (_in_title(Text(" ".join([*pieces[:-1], word])), reader, {}) for word in completions[text])
        return any_of([*(Prefix("title", tuple(stems)) for stems in by_language), *whole])
    return any_of(phrase("title", stems) for stems in by_language)


def _filtered(chosen: Filter) -> Query:
    if chosen.name == "site":
        return on_site(chosen.value)
    if chosen.name in ("lang", "kind"):
        return Term(chosen.name, chosen.value)
    midnight = int(datetime.fromisoformat(chosen.value).replace(tzinfo=UTC).timestamp())
    bounds = (midnight, -NO_DATE) if chosen.name == "after" else (NO_DATE + 1, midnight - 1)
    return Range("published", *bounds)


def on_site(value: str) -> Query:
    """A host with its subdomains, or the start of a URL, by either scheme."""
    address = re.sub(r"^https?://", "", value, flags=re.IGNORECASE)
    url = canonical(value if address != value else f"https://{value}")
    if url is None:
        return NOTHING
    if address == value and "/" not in value:
        return Term("domain", parts_of(url).host)
    return Prefix("address", (url.partition("://")[2],))
