"""Which pages a query matches, whatever their order."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby, pairwise

from tantivy import FieldType, Query
from tantivy import Occur as Clause

from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.backends.embedded.schema import schema
from searchsite.search.indexing.entries import NO_DATE
from searchsite.search.indexing.names import name_of
from searchsite.search.query.parser import Filter, Occur, Text, Tree
from searchsite.search.query.units import Unit, all_of, any_of, phrase, stems_of, units_of
from searchsite.text.languages import STOP_WORDS
from searchsite.text.tokens import identifiers_of, is_unspaced, lower, pieces_of, terms_of, words_of
from searchsite.text.urls import canonical, parts_of

MAX_UNITS = 48
MOST_WORDS_OF_A_NAME = 5
LONGEST_PREFIX = 240  # tantivy refuses a pattern of over 1,000 states
MAX_COMPLETIONS = 12  # of a prefix, for ranking and highlights; every completion matches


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

    @property
    def telling_units(self) -> list[Unit]:
        """Stop words help to rank, but match only in a query that has nothing else."""
        return [unit for unit in self.units if not unit.is_stop_word] or self.units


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
    match = Match(tree, Query.empty_query())
    optional = []
    for text in tree.wanted:
        if text.is_prefix:
            last = terms_of(text.text)[-1]
            found = reader.searcher.terms_with_prefix("exact", last, limit=MAX_COMPLETIONS)
            match.completions += (completion for completion, _ in found)
            optional.append(_whole(text, reader))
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
    optional += (unit.anywhere() for unit in match.telling_units)
    optional += (term(field, name) for name in match.names for field in ("definition", "link_name"))
    optional += (term("whole_title", title) for title in match.titles)
    if not match.units:
        optional += (term("identifier", symbol) for symbol in match.identifiers)

    clauses = [
        (Clause.Must if text.occur is Occur.MUST else Clause.MustNot, _whole(text, reader))
        for text in tree.texts
        if text.occur is not Occur.MAY
    ]
    if not any(occur == Clause.Must for occur, _ in clauses):
        clauses.append((Clause.Must, any_of(optional) if tree.wanted else Query.all_query()))
    for name in dict.fromkeys(each.name for each in tree.filters if not each.negated):
        choices = [_filtered(each) for each in tree.filters if each.name == name and not each.negated]
        clauses.append((Clause.Must, all_of(choices) if name in ("after", "before") else any_of(choices)))
    clauses += ((Clause.MustNot, _filtered(each)) for each in tree.filters if each.negated)
    match.pages = Query.boolean_query(clauses)
    match.is_narrowed = bool(tree.filters) or any(text.occur is not Occur.MAY or text.is_prefix for text in tree.texts)
    return match


def _names(text: str, reader: Reader, is_title: bool = False) -> list[str]:
    return [name for language in reader.languages if (name := name_of(text, language, is_title))]


def _whole(text: Text, reader: Reader) -> Query:
    """The pages that have all of this text. An exclusion looks at the main text alone: every page has the menu."""
    terms = terms_of(text.text)
    fields = ("exact",) if text.occur is Occur.NOT else ("exact", "aside")
    if text.in_title:
        return _in_title(text, reader)
    if text.is_prefix:
        return any_of(_starting_with(name, terms) for name in fields)
    if text.is_phrase or len(terms) > 1:
        return any_of(phrase(name, terms) for name in fields)
    return units_of(text.text, reader)[0].anywhere(aside="aside" in fields, link_text=False)


def _in_title(text: Text, reader: Reader) -> Query:
    pieces = [piece for word in words_of(text.text) for piece in pieces_of(word)]
    by_language = [list(stems) for stems in zip(*(stems_of(piece, reader.languages) for piece in pieces), strict=True)]
    if text.is_prefix:
        # The title has stems only, and "runni" is longer than that of "running".
        completions = reader.searcher.terms_with_prefix("exact", terms_of(text.text)[-1], limit=MAX_COMPLETIONS)
        whole = (_in_title(Text(" ".join([*pieces[:-1], word])), reader) for word, _ in completions)
        return any_of([*(_starting_with("title", stems) for stems in by_language), *whole])
    return any_of(phrase("title", stems) for stems in by_language)


def _starting_with(name: str, terms: list[str]) -> Query:
    if len(terms) > 1:
        return Query.phrase_prefix_query(schema(), name, [*terms])
    return _with_prefix(name, terms[0])


def _with_prefix(name: str, prefix: str) -> Query:
    literal = "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in prefix[:LONGEST_PREFIX])
    return Query.regex_query(schema(), name, literal + ".*")


def _filtered(chosen: Filter) -> Query:
    if chosen.name == "site":
        return on_site(chosen.value)
    if chosen.name in ("lang", "kind"):
        return term(chosen.name, chosen.value)
    midnight = int(datetime.fromisoformat(chosen.value).replace(tzinfo=UTC).timestamp())
    bounds = (midnight, -NO_DATE) if chosen.name == "after" else (NO_DATE + 1, midnight - 1)
    return Query.range_query(schema(), "published", FieldType.Integer, *bounds)


def on_site(value: str) -> Query:
    """A host with its subdomains, or the start of a URL, by either scheme."""
    address = re.sub(r"^https?://", "", value, flags=re.IGNORECASE)
    url = canonical(value if address != value else f"https://{value}")
    if url is None:
        return Query.empty_query()
    if address == value and "/" not in value:
        return term("domain", parts_of(url).host)
    return _with_prefix("address", url.partition("://")[2])
