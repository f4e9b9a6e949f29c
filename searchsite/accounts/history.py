"""A user's searches, with the results that they got.

A page is saved for the user as a whole, so every search that lists it has the same `saved` flag.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Prefetch, Q, QuerySet
from django.utils import timezone

from searchsite.accounts import kept_pages
from searchsite.accounts.models import KeptResult, Preferences, Search, lock_user
from searchsite.corpus.access import takedowns
from searchsite.corpus.db.bulk import batches
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN
from searchsite.process.durable_writes import DurableWrites, Values
from searchsite.search.results.listing import Result
from searchsite.text.analysis.tokens import clean
from searchsite.text.ids import stable_id

SAME_SEARCH_WITHIN = timedelta(minutes=30)
SEARCHES_AT_ONCE = 200


class Listed(NamedTuple):
    url: str
    title: str
    position: int


def record(user: User, query: str, results: Sequence[Result], first_position: int, *, may_create: bool) -> None:
    """This never waits for the database."""
    listed = [Listed(each.url, each.title, position) for position, each in enumerate(results, first_position)]
    at = timezone.now().isoformat()
    search = {
        "query": query,
        "at": at,
        "results": listed,
        "ids": [stable_id(each.address) for each in results],
        "may_create": may_create,
    }
    _unwritten.put(f"{user.id}-{time.time_ns()}", {"user": [user.id, user.username], **search})


def _write(search: Values) -> None:
    user, at = User(id=search["user"][0], username=search["user"][1]), datetime.fromisoformat(search["at"])
    unwanted = Preferences.objects.filter(Q(keep_history=False) | Q(history_cleared_at__gte=at), user=user)
    if not lock_user(user) or unwanted.exists() or takedowns.of_queries().forbid(search["query"]):
        return
    listed = dict(zip(search["ids"], map(Listed._make, search["results"]), strict=True))
    # What was removed while this waited must not come back as a title in a history.
    shown = set(Url.objects.filter(id__among=listed, state__in=SHOWN).values_list("id", flat=True))
    _add(user, search["query"], [listed[pk] for pk in listed if pk in shown], at, search["may_create"])


_unwritten = DurableWrites("search", _write)


def _add(user: User, query: str, results: Sequence[Listed], at: datetime, may_create: bool) -> None:
    """Another page or another order of the same query adds to the same search."""
    search = _latest_or_new(user, query, at)
    if not search.recorded and not may_create:
        return
    search.recorded = True
    if may_create:  # a page that refreshes itself repeats nothing
        search.last_at = max(search.last_at, at)
    search.save()
    kept = {result.url: result for result in search.results.all()}
    positions = {result.url: result.position for result in results}
    positions |= _make_way([result for result in kept.values() if result.url not in positions], positions.values())
    saved = saved_among(user, [result.url for result in results])
    KeptResult.objects.bulk_create(
        KeptResult(search=search, url=new.url, title=new.title, position=positions[new.url], saved=new.url in saved)
        for new in {each.url: each for each in reversed(results)}.values()  # documents may share a link
        if new.url not in kept
    )
    for result in kept.values():
        if result.position != positions[result.url]:
            search.results.filter(id=result.id).update(position=positions[result.url])


def _make_way(earlier: Iterable[KeptResult], taken: Collection[int]) -> dict[str, int]:
    """Positions for the results that were seen earlier: each keeps its own, or moves down to the next free one."""
    positions, last = {}, 0
    for result in earlier:
        last = positions[result.url] = _first_free(max(result.position, last + 1), taken)
    return positions


def _first_free(start: int, taken: Collection[int]) -> int:
    return next(position for position in count(start) if position not in taken)


def _latest_or_new(user: User, query: str, at: datetime) -> Search:
    """A new one is not saved yet."""
    lately = _made_for(user, query).filter(last_at__gte=at - SAME_SEARCH_WITHIN)
    return lately.first() or Search(
        user=user, query=clean(query), at=at.replace(microsecond=0), last_at=at, recorded=False
    )


def _made_for(user: User, query: str) -> QuerySet[Search]:
    """The latest first. An imported one may lie in the future."""
    return user.searches.filter(query=clean(query), last_at__lte=timezone.now()).order_by("-last_at")


def resume(user: User, query: str) -> None:
    """The results are about to be shown again. That is the same search, however long its page has been open."""
    if not Preferences.objects.filter(user=user, keep_history=False).exists():
        Search.objects.filter(id__in=_made_for(user, query).values("id")[:1]).update(last_at=timezone.now())


@transaction.atomic
def save_result(user: User, query: str, url: str, title: str, position: int) -> None:
    """This works with history turned off too: the search then holds only what was saved."""
    takedowns.check_query(query)
    if not lock_user(user):
        return
    listed = KeptResult.objects.filter(search__user=user, url=url)
    if not listed.filter(search__query=clean(query)).exists():
        search = _made_for(user, query).first() or _latest_or_new(user, query, timezone.now())
        search.save()
        taken = set(search.results.values_list("position", flat=True))
        search.results.create(url=url, title=title, position=_first_free(position, taken))
    listed.update(saved=True)


@transaction.atomic
def unsave_result(user: User, url: str) -> None:
    listed = KeptResult.objects.filter(search__user=user, url=url)
    listed.update(saved=False)
    listed.filter(search__recorded=False).delete()
    user.searches.filter(recorded=False, results=None).delete()


def saved_among(user: User, urls: Sequence[str]) -> set[str]:
    """The user is picked out here: as a condition, it would have the database start from all their searches."""
    by_anyone = KeptResult.objects.filter(saved=True, url__in=urls).order_by().values_list("url", "search__user")
    return {url for url, user_id in by_anyone if user_id == user.id}


def saved_urls(user: User) -> dict[str, int]:
    """Each saved page, and in how many searches it is saved."""
    saved = KeptResult.objects.filter(search__user=user, saved=True)
    return dict(saved.order_by().values_list("url").annotate(Count("id")))


def saved_only_in(search: Search, saved: dict[str, int]) -> list[int]:
    """The ids of the saved results that would be lost with the search. `saved` is from `saved_urls`."""
    return [result.id for result in search.results.all() if result.saved and saved.get(result.url) == 1]


@transaction.atomic
def delete(user: User, search_id: int, *, with_saved: bool = False) -> None:
    """Unless `with_saved`, saved results that no other search has stay, under their query.

    Hidden ones alone keep no search: the user was not asked about them, and would see nothing deleted.
    """
    if not lock_user(user) or not (search := user.searches.filter(id=search_id).first()):
        return
    for key in _unwritten.waiting(f"{user.id}-"):  # the user's other searches are still wanted
        _unwritten.write_now(key)
    _drop_unwritten(user)
    staying = [] if with_saved else saved_only_in(search, saved_urls(user))
    if staying and kept_pages.results_of(user).filter(id__among=staying).exists():
        search.results.exclude(id__among=staying).delete()
        user.searches.filter(id=search_id).update(recorded=False)
    else:
        search.delete()


def delete_all(user: User) -> None:
    _drop_unwritten(user)
    user.searches.all().delete()


def turn(user: User, *, on: bool) -> None:
    if not on:
        _drop_unwritten(user)
    Preferences.objects.update_or_create(user=user, defaults={"keep_history": on})


def _drop_unwritten(user: User) -> None:
    """By a time in the database, since another machine may hold them."""
    Preferences.objects.update_or_create(user=user, defaults={"history_cleared_at": timezone.now()})


def searches_of(user: User, words: str = "", *, only_saved: bool = False) -> QuerySet[Search]:
    """The latest first. Each of the words must be in the query, or in a result's title or URL."""
    searches, results = user.searches.all(), kept_pages.results_of(user)
    for word in clean(words).split()[:10]:
        # SQLite's LIKE ignores the case of ASCII letters only.
        forms = {word, word.lower(), word.upper(), word.capitalize()}
        in_query = Q(*(("query__icontains", form) for form in forms), _connector=Q.OR)
        in_result = Q(*(("title__icontains", form) for form in forms), url__icontains=word, _connector=Q.OR)
        searches = searches.filter(in_query | Q(id__in=results.filter(in_result).values("search")))
    if only_saved:
        searches = searches.filter(id__in=results.filter(saved=True).values("search"))
    return searches.order_by("-last_at", "-id").prefetch_related(Prefetch("results", results))


def oldest_first(user: User) -> Iterator[Search]:
    """In batches: outside a transaction, `iterator()` would load them all at once from PostgreSQL."""
    searches = searches_of(user).order_by("at", "id")
    for ids in batches(searches.values_list("id", flat=True), SEARCHES_AT_ONCE):
        yield from searches.filter(id__among=ids)
