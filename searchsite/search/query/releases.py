"""Which release of each manual a query is about: the one that it names, or else the current one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from searchsite.search.backends import queries
from searchsite.search.backends.interface import Completion, Reader, Search
from searchsite.search.backends.queries import Bool, Query, Term
from searchsite.search.indexing.viewer_filter import ViewerFilter
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.query.parser import Tree
from searchsite.text.analysis import versions
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import terms_of

MOST_RELEASES = 500  # those with the most pages
ANNOUNCING = frozenset(("version", "release", "v"))


class Manuals(NamedTuple):
    """What a viewer sees of them."""

    releases: dict[str, list[str]]  # each manual's, the current one first
    have_editions: bool


class Releases(NamedTuple):
    have_editions: bool = False  # whether any page that the viewer sees has
    named: tuple[str, ...] = ()  # the query's words that name a version
    known: frozenset[str] = frozenset()  # those that some manual has, in each spelling
    others: tuple[Term, ...] = ()  # the releases that are not asked for


_manuals: WeakKeyDictionary[ViewerFilter, Manuals] = WeakKeyDictionary()


def releases_for(tree: Tree, reader: Reader) -> Releases:
    if not reader.has_groups:
        return Releases()
    viewer = filter_of(reader)
    manuals = _manuals.get(viewer) or _manuals.setdefault(viewer, _manuals_in(reader))
    if not manuals.have_editions:
        return Releases()
    named = tuple(_versions_named(tree, manuals, reader))
    others = []
    for manual, own in manuals.releases.items():
        wanted = called(own, named) or own[:1]
        others += [_release(manual, version) for version in own if version not in wanted]
    known = (name for name in named if any(called(own, (name,)) for own in manuals.releases.values()))
    return Releases(
        True, named, frozenset(each for name in known for each in versions.spellings_of(name)), tuple(others)
    )


def called(own: list[str], named: tuple[str, ...]) -> list[str]:
    """Those of the versions that have one of these names, or else that cover one."""
    exactly = [version for version in own if not set(named).isdisjoint(versions.spellings_of(version))] if named else []
    return exactly or [version for name in named for version in own if _is_called(version, name)]


def _is_called(version: str, name: str) -> bool:
    return versions.covers(version, name) and (not name.isdecimal() or version.isdecimal())


def _manuals_in(reader: Reader) -> Manuals:
    if not reader.has(queries.EDITIONS):
        return Manuals({}, False)
    releases = defaultdict(list)
    for release in reader.completions(Completion("release", "", MOST_RELEASES, queries.EDITIONS))[0]:
        manual, _, version = release.rpartition(" ")
        releases[manual].append(version)
    return Manuals({name: sorted(own, key=versions.standing, reverse=True) for name, own in releases.items()}, True)


def _versions_named(tree: Tree, manuals: Manuals, reader: Reader) -> Iterator[str]:
    """A word such as "next" must be called a version. A number is none in a phrase that other releases have too:
    "TLS 1.2", "15 seconds". But "Kite 2.0" is, on Kite's own site."""
    words = [word.strip("?!.,:;()") for text in tree.wanted if not text.is_phrase for word in text.text.lower().split()]
    for place, word in enumerate(words):
        before, after = words[place - 1] if place else "", words[place + 1] if place + 1 < len(words) else ""
        is_number = bool(versions.numbers_of(word))
        if before in ANNOUNCING and word.isdecimal():
            yield f"v{word}"
        elif is_number and (before in ANNOUNCING or word.startswith("v")):
            yield word
        elif not is_number:
            if word in (*versions.CURRENT, *versions.UNRELEASED) and ANNOUNCING & {before, after}:
                yield word
        elif having := {name: found for name, own in manuals.releases.items() if (found := called(own, (word,)))}:
            pairs = [(before, f"{before} {word}"), (after, f"{word} {after}")]
            phrases = [text for other, text in pairs if other not in STOP_WORDS and other not in " ".join(having)]
            if not phrases or not reader.search(Search(_elsewhere(phrases, having), 1))[0].ids:
                yield word
        elif not word.isdecimal():  # pages may declare it
            yield word


def _elsewhere(phrases: list[str], releases: dict[str, list[str]]) -> Query:
    said = queries.any_of(queries.phrase("exact", terms_of(text)) for text in phrases)
    own = tuple(_release(manual, version) for manual in releases for version in releases[manual])
    return Bool(must=(said, queries.EDITIONS), must_not=own)


def _release(manual: str, version: str) -> Term:
    return Term("release", f"{manual} {version}")
