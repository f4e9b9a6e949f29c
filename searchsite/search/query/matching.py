"""Which pages a query matches, whatever their order."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, pairwise

from searchsite.search.backends import queries
from searchsite.search.backends.interface import Completion, Reader
from searchsite.search.backends.queries import EVERYTHING, NOTHING, Prefix, Query, Range, Term, any_of, filtered, phrase
from searchsite.search.fields import FOLDED, NO_DATE, named
from searchsite.search.indexing.names import name_of
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.query.flags import command_titles, with_flags
from searchsite.search.query.parser import Filter, Occur, Text, Tree
from searchsite.search.query.releases import Releases, releases_for
from searchsite.search.query.synonyms import Listed, equivalents_in, rewordings_of, standing_for, with_synonyms
from searchsite.search.query.units import Unit, idfs_of, stems_of, units_of
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import VERSION_MARK, identifiers_of, lower, pieces_in, terms_of, words_of
from searchsite.text.analysis.unspaced import is_unspaced, regrouped
from searchsite.text.analysis.versions import spellings_of
from searchsite.text.analysis.word_variants import EMOJI, variants_of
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
    equivalents: list[Listed] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    completions: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the whole query as one term, in each language
    titles: list[str] = field(default_factory=list)  # the same with its stop words
    partial_names: list[list[str]] = field(default_factory=list)  # the same for each word, and each two
    idfs: dict[Unit, float] = field(default_factory=dict)
    allowed: Query = EVERYTHING  # what quotes, +, - and filters leave, apart from the other words
    releases: Releases = field(default_factory=Releases)

    @cached_property
    def content_units(self) -> list[Unit]:
        """Stop words help to rank, but match only in a query that has nothing else."""
        return [unit for unit in self.units if not unit.is_stop_word] or self.units

    @property
    def term_idfs(self) -> dict[str, float]:
        """As a Highlighter takes them."""
        return {"".join(unit.terms): idf for unit, idf in self.idfs.items()}


def counted_words(tree: Tree) -> list[str]:
    """The query's words as the dictionary counts them: a quoted phrase is one, and so is a run of Chinese."""
    keys = [key for text in tree.wanted if not text.is_prefix for key in _keys_of(text)]
    return list(dict.fromkeys([key for key in keys if key not in STOP_WORDS] or keys))[:MAX_UNITS]


def _keys_of(text: Text) -> list[str]:
    words = words_of(text.text)
    if text.is_phrase:
        return [" ".join(words)] if words else []
    runs = ((unspaced, list(run)) for unspaced, run in groupby(words, is_unspaced))
    return [key for unspaced, run in runs for key in ([" ".join(run)] if unspaced else run)]


def read(tree: Tree, reader: Reader) -> Match:
    """The match has a tree of its own, in which a flag such as -f is no exclusion."""
    tree = with_flags(tree, reader)
    completions, listed = _completions(tree, reader), equivalents_in(tree, reader)
    prefixes = [text for text in tree.wanted if text.is_prefix]
    texts = [text for text in tree.wanted if not text.is_prefix]
    chunks = [chunk for text in texts for chunk in VERSION_MARK.sub("", lower(text.text)).split()]
    match = Match(tree, NOTHING, equivalents=listed, allowed=_allowed(tree, reader, completions))
    match.units = with_synonyms(_units(texts, reader), tree, listed, reader)
    match.completions = [word for text in prefixes for word in completions[text]]
    match.identifiers = list(dict.fromkeys(name for chunk in chunks for name in identifiers_of(chunk)))[:MAX_UNITS]
    match.idfs, match.releases = idfs_of(match.units, reader), releases_for(tree, reader)
    _add_names(match, texts, rewordings_of(tree, listed), reader)

    optional = [_whole(text, reader, completions) for text in prefixes]
    optional += (unit.anywhere() for unit in match.content_units)
    optional += (Term(field, name) for name in match.names for field in ("definition", "link_name"))
    optional += (Term("whole_title", title) for title in match.titles)
    if not match.units:
        optional += (Term("identifier", symbol) for symbol in match.identifiers)
    match.is_narrowed = bool(tree.filters) or any(text.occur is not Occur.MAY or text.is_prefix for text in tree.texts)
    if not tree.wanted or any(text.occur is Occur.MUST for text in tree.texts):
        match.pages = match.allowed
    elif _is_unspaced_word(match) and reader.has(whole := _whole(tree.wanted[0], reader, completions)):
        match.pages, match.is_narrowed = filtered(whole, match.allowed), True
    else:
        match.pages = filtered(any_of(optional), match.allowed)
    return match


def _units(texts: list[Text], reader: Reader) -> list[Unit]:
    """With those other spellings that some page has: email for e-mail. The index covers the opposite way."""
    worded = [text for text in texts if not text.is_short_flag] or texts  # -am is not the word am
    units = [unit for text in worded for unit in units_of(text.text, reader)][: 2 * MAX_UNITS]
    if others := [unit for text in worded if not text.is_phrase for unit in _spelt_otherwise(text, reader)][:MAX_UNITS]:
        pages = reader.frequencies(Term("exact", unit.terms[0]) for unit in others)
        stems = {unit.stems for unit in units}
        units += (unit for unit in others if pages[Term("exact", unit.terms[0])] and unit.stems not in stems)
    return list(dict.fromkeys(units))[:MAX_UNITS]


def _spelt_otherwise(text: Text, reader: Reader) -> list[Unit]:
    return [unit for *_, word in variants_of(text.text) for unit in units_of(word, reader) if not unit.is_stop_word]


def _is_unspaced_word(match: Match) -> bool:
    """Then a page that has only some of its characters has another word."""
    return match.tree.is_one_word and len(match.units) > 1 and all(is_unspaced(unit.word) for unit in match.units)


def _add_names(match: Match, texts: list[Text], rewordings: tuple[str, ...], reader: Reader) -> None:
    plain = " ".join(text.text for text in texts)
    match.names = _names(plain, reader)
    match.titles = command_titles(texts, reader) or _names(plain, reader, is_title=True)
    for other in rewordings:
        match.names += _names(other, reader)
        match.titles += _names(other, reader, is_title=True)
    chunks = [chunk for chunk in plain.split() if lower(chunk) not in STOP_WORDS]
    if 1 < len(chunks) <= MOST_WORDS_OF_A_NAME:
        parts = [*chunks, *map(" ".join, pairwise(chunks) if len(chunks) > 2 else ())]
        match.partial_names = [_names(part, reader) for part in dict.fromkeys(parts)]


def _completions(tree: Tree, reader: Reader) -> Completions:
    prefixes = [text for text in tree.texts if text.is_prefix]
    asked = [Completion("exact", terms_of(text.text)[-1], MAX_COMPLETIONS) for text in prefixes]
    return dict(zip(prefixes, map(list, reader.completions(*asked)), strict=True)) if asked else {}


def allowed_by(tree: Tree, reader: Reader) -> Query:
    """The pages that the query's quotes, signs and filters leave."""
    return _allowed(tree, reader, _completions(tree, reader))


def _allowed(tree: Tree, reader: Reader, completions: Completions) -> Query:
    choices: dict[object, list[Query]] = defaultdict(list)  # a page needs one of each list
    for text in tree.texts:
        if text.occur is Occur.MUST:
            choices[text.group or text] += _whole(text, reader, completions), *standing_for(text, tree, reader)
    for each in tree.filters:
        if not each.negated:
            choices[each.group or (each if named(each.name).many else each.name)].append(_filtered(each, reader))
    required = [any_of(queries) for queries in choices.values()]
    excluded = [_whole(text, reader, completions) for text in tree.texts if text.occur is Occur.NOT]
    excluded += (_filtered(each, reader) for each in tree.filters if each.negated)
    return (
        queries.Bool(must=tuple(required or [EVERYTHING]), must_not=tuple(excluded))
        if required or excluded
        else EVERYTHING
    )


def _names(text: str, reader: Reader, is_title: bool = False) -> list[str]:
    return [name for language in reader.languages if (name := name_of(text, language, is_title))]


def _whole(text: Text, reader: Reader, completions: Completions) -> Query:
    """The pages that have all of this text.

    An exclusion looks at whole words of the main text alone: every page has the menu, and JavaScript is no script.
    """
    terms, is_wanted = terms_of(text.text), text.occur is not Occur.NOT
    fields = ("exact", "aside") if is_wanted else ("exact",)

    def having(unit: Unit) -> Query:
        return unit.anywhere(aside=is_wanted, link_text=False, parts=is_wanted)

    if text.in_title:
        return _in_title(text, reader, completions)
    if text.is_prefix:
        return any_of(Prefix(name, tuple(terms)) for name in fields)
    needed = [having(unit) for unit in units_of(" ".join(EMOJI.findall(text.text)), reader)]
    if terms and (text.is_phrase or len(terms) > 1):
        needed.append(any_of(phrase(name, terms) for name in fields))
    elif terms:
        needed.append(having(units_of(text.text, reader)[0]))
    others = [] if text.is_phrase else _spelt_otherwise(text, reader)[:1]
    return any_of([queries.all_of(needed), *map(having, others)])


def _in_title(text: Text, reader: Reader, completions: Completions) -> Query:
    pieces = regrouped(pieces_in(text.text)) or EMOJI.findall(text.text)
    by_language = [list(stems) for stems in zip(*(stems_of(piece, reader.languages) for piece in pieces), strict=True)]
    if text.is_prefix:
        # The title has stems only, and "runni" is longer than that of "running".
        whole = (_in_title(Text(" ".join([*pieces[:-1], word])), reader, {}) for word in completions[text])
        return any_of([*(Prefix("title", tuple(stems)) for stems in by_language), *whole])
    return any_of(phrase("title", stems) for stems in by_language)


def _filtered(chosen: Filter, reader: Reader) -> Query:
    if chosen.name == "source":
        return filter_of(reader).of_source(chosen.value)
    if chosen.name == "site":
        return _on_site(chosen.value)
    if named(chosen.name).ignores_case:
        return Term(FOLDED, f"{chosen.name}:{chosen.value}".casefold())
    if chosen.name == "version":
        return any_of(Term("version", each) for each in spellings_of(chosen.value))
    if chosen.name not in ("after", "before"):
        return Term(chosen.name, chosen.value)
    midnight = int(datetime.fromisoformat(chosen.value).replace(tzinfo=UTC).timestamp())
    bounds = (midnight, -NO_DATE) if chosen.name == "after" else (NO_DATE + 1, midnight - 1)
    return Range("published", *bounds)


def _on_site(value: str) -> Query:
    """A host with its subdomains, or the start of a URL, by either scheme."""
    address = re.sub(r"^https?://", "", value, flags=re.IGNORECASE)
    url = canonical(value if address != value else f"https://{value}")
    if url is None:
        return NOTHING
    if address == value and "/" not in value:
        return Term("domain", parts_of(url).host)
    return Prefix("address", (url.partition("://")[2],))
