"""Which of a page's versions and translations a result shows, and which others it offers."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.document_urls import url_of
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Constant, Query, Term
from searchsite.search.query.language import TELLING_WORDS
from searchsite.search.query.matching import Match
from searchsite.search.query.releases import called
from searchsite.search.ranking.hits import Hit, OtherEdition
from searchsite.text.analysis import versions
from searchsite.text.analysis.languages import DEFAULT
from searchsite.text.urls.editions import edition_address

MOST_EDITIONS = 2000
ALLOWED = 1000  # in a score whose rest counts the query's words


class Member(NamedTuple):
    id: int
    address: str
    link: str
    family_id: int | None  # none for a mere copy of an edition
    named_version: str  # by its address
    declared_version: str
    lang: str
    canonical_id: int | None
    target_id: int | None
    unavailable_after: datetime | None

    @property
    def version(self) -> str:
        return self.named_version or self.declared_version

    @property
    def original(self) -> int:
        return self.target_id or self.id

    @property
    def locale(self) -> str:
        return edition_address(self.address).locale or self.lang


_members = compiled(
    lambda: Url.objects.filter(id__in=Ids(0), state__in=SHOWN, page__isnull=False).values_list(
        "id", "address", "link", "family_id", "version", "page__version", "page__lang", "page__canonical_id",
        "target_id", "page__unavailable_after",
    )
)  # fmt: skip


class Family:
    """The members of a group that the viewer sees."""

    def __init__(self, members: Collection[Member]) -> None:
        editions = [each for each in members if each.family_id]
        # A mirror has the version of the page that it copies.
        copied = {each.original: each for each in sorted(editions, key=lambda each: versions.standing(each.version))}
        self.members = {each.id: each for each in members}
        self.editions = sorted(editions, key=lambda each: (len(each.address), each.address))
        self.source = {each.id: each if each.family_id else copied.get(each.original, each) for each in members}
        self.standings = self._standings()

    def _standings(self) -> dict[str, tuple[versions.Standing, bool]]:
        """Of each version. One that another names as canonical comes before that."""
        by_address = any(each.named_version for each in self.editions)  # then what a page declares only labels it
        own = {
            each.version: versions.standing(each.named_version if by_address else each.version)
            for each in self.source.values()
        }
        standings = {version: (standing, False) for version, standing in own.items()}
        for each in self.editions:
            if (named := self.members.get(each.canonical_id or 0)) and named.version != each.version:
                standings[named.version] = max(
                    standings.get(named.version, ((0, ()), False)), (own[each.version], True)
                )
        return standings

    def best(
        self, words: dict[int, int], named: tuple[str, ...], asked_in: list[str], read: Sequence[str]
    ) -> list[int]:
        """`words` is how much of the query each member has that the filters allow. Equals are copies."""
        left = [pk for pk in words if pk in self.members]

        def keep(merit: Callable[[int], object]) -> None:
            top = max(map(merit, left), default=None)  # type: ignore[type-var]
            left[:] = [pk for pk in left if merit(pk) == top]

        names = {name for each in self.editions for name in (each.named_version, each.declared_version)}
        wanted, most = set(called(sorted(names), named)), max(words.values(), default=0)
        keep(lambda pk: words[pk] > 0)
        keep(lambda pk: not wanted.isdisjoint((self.source[pk].named_version, self.source[pk].declared_version)))
        keep(lambda pk: 2 * words[pk] >= most)
        keep(lambda pk: self.standings[self.source[pk].version])
        keep(lambda pk: self.members[pk].lang in asked_in)
        keep(words.__getitem__)
        if len({self.members[pk].original for pk in left}) > 1:
            for language in read:
                keep(lambda pk: language in (self.members[pk].locale, self.members[pk].locale[:2]))  # noqa: B023
            keep(lambda pk: not edition_address(self.members[pk].address).locale)
            keep(lambda pk: self.members[pk].locale[:2] == DEFAULT)
        return left

    def offered_beside(self, hit: Hit) -> Hit:
        """Each other version in the nearest language, and each other language in the nearest version."""
        if not (shown := self.source.get(hit.url_id)):
            return hit
        newest_first = sorted(self.editions, key=lambda each: self.standings[each.version], reverse=True)
        by_version: dict[str, Member] = {}
        for each in newest_first:
            if by_version.setdefault(each.version, each).locale != shown.locale and each.locale == shown.locale:
                by_version[each.version] = each
        by_locale: dict[str, Member] = {}
        at_home = {each.original for each in self.editions if each.locale[:2] == each.lang}
        for each in sorted(newest_first, key=lambda each: each.version != shown.version):
            is_untranslated = each.original in at_home and each.locale[:2] != each.lang
            if each.original != shown.original and not is_untranslated:
                by_locale.setdefault(each.locale, each)
        by_version.pop(shown.version, None)
        by_locale.pop(shown.locale, None)
        return hit._replace(
            versions=[_offer(name_of(each.named_version, each.declared_version), each) for each in by_version.values()],
            translations=[_offer(locale, by_locale[locale]) for locale in sorted(by_locale)],
            other_editions=frozenset(
                self.members[pk].address
                for pk, each in self.source.items()
                if (each.version, each.lang) != (shown.version, shown.lang)
            ),
        )


def _offer(name: str, page: Member) -> OtherEdition:
    return OtherEdition(name or "current", *[url_of(page.address, page.link)] * 2)


def name_of(named: str, declared: str) -> str:
    """The version that a result shows. A page under /latest/ may say which that is."""
    return declared if not named or (versions.numbers_of(declared) and not versions.numbers_of(named)) else named


def families_of(
    groups: Collection[int], match: Match, reader: Reader, languages: Sequence[str]
) -> dict[int, tuple[Family, list[int]]]:
    """Those of the groups that have editions, each with the ids of the best edition's copies."""
    if not match.releases.have_editions:
        return {}
    editions = queries.all_of([queries.EDITIONS, queries.in_groups(groups)])
    points = queries.any_of([Constant(match.allowed, ALLOWED), *_points(match)])
    [found] = reader.search(Search(queries.within(editions, points), MOST_EDITIONS * len(groups), numbers=("group",)))
    now, asked_in = timezone.now(), _languages_asked_in(match)
    members = {row[0]: Member(*row) for row in _members(found.ids) if row[-1] is None or row[-1] > now}
    scores: dict[int, dict[int, int]] = {}
    for url_id, score, group in zip(found.ids, found.scores, found.numbers["group"], strict=True):
        if url_id in members:
            scores.setdefault(group, {})[url_id] = round(score) - ALLOWED
    families = {}
    for group, own in scores.items():
        family, allowed = Family([members[pk] for pk in own]), {pk: words for pk, words in own.items() if words >= 0}
        families[group] = family, family.best(allowed, match.releases.named, asked_in, languages)
    return families


def _points(match: Match) -> list[Query]:
    """A name or a number counts twice: whoever types one that only an old version has means that version."""
    named = {spelling for name in match.releases.named for spelling in versions.spellings_of(name)}
    units = [unit for unit in match.content_units if unit.word not in named and not (named and unit.word == "version")]
    return [
        *(Constant(unit.anywhere(link_text=False), 1 + unit.word.isdecimal()) for unit in units),
        *(Constant(Term("identifier", name), 1) for name in match.identifiers if name not in named),
        Constant(queries.any_of(Term("exact", completion) for completion in match.completions), 1),
    ]


def _languages_asked_in(match: Match) -> list[str]:
    """By the query's function words. As a rule it has none."""
    words = {unit.word for unit in match.units}
    votes = Counter(language for language, telling in TELLING_WORDS.items() for _ in telling & words)
    return [language for language, count in votes.items() if count == max(votes.values())]
