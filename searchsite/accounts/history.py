"""A user's searches, with the results that they got."""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from searchsite.accounts.models import KeptResult, Search
from searchsite.search.results.listing import Result
from searchsite.text.tokens import clean

ONE_SITTING = timedelta(minutes=30)


def record(user: User, query: str, results: Sequence[Result], first_position: int) -> None:
    """Turning the page, or watching results come in, adds to the same search, whatever other tabs do meanwhile."""
    with transaction.atomic():
        search = _current(user, query)
        kept = {result.url: result for result in search.results.all()}
        for position, result in enumerate(results, first_position):
            if result.url not in kept:
                search.results.create(url=result.url, title=result.title, position=position)
            elif kept[result.url].position != position:
                search.results.filter(id=kept[result.url].id).update(position=position)


def _current(user: User, query: str) -> Search:
    query, now = clean(query), timezone.now().replace(microsecond=0)
    User.objects.select_for_update().get(id=user.id)  # two tabs at once must not both add the search
    in_this_sitting = user.searches.filter(query=query, at__range=(now - ONE_SITTING, now))
    return in_this_sitting.order_by("-at").first() or user.searches.create(query=query, at=now)


def save_result(user: User, query: str, url: str, title: str, position: int) -> None:
    """This works with history turned off too: the search then holds only what was saved."""
    with transaction.atomic():
        seen = KeptResult.objects.filter(search__user=user, search__query=clean(query), url=url).order_by("-search__at")
        result = seen.first() or KeptResult(search=_current(user, query), url=url, title=title, position=position)
        result.saved = True
        result.save()


def unsave_result(user: User, url: str) -> None:
    KeptResult.objects.filter(search__user=user, url=url).update(saved=False)


def saved_among(user: User, urls: Sequence[str]) -> set[str]:
    return set(KeptResult.objects.filter(search__user=user, saved=True, url__in=urls).values_list("url", flat=True))


def searches_of(user: User, words: str = "", *, only_saved: bool = False) -> QuerySet[Search]:
    """The latest first. Each of the words must be in the query, or in a result's title or URL."""
    searches, results = user.searches.all(), KeptResult.objects.filter(search__user=user)
    for word in clean(words).split()[:10]:
        # SQLite's LIKE ignores the case of ASCII letters only.
        forms = {word, word.lower(), word.upper(), word.capitalize()}
        in_query = Q(*(("query__icontains", form) for form in forms), _connector=Q.OR)
        in_result = Q(*(("title__icontains", form) for form in forms), url__icontains=word, _connector=Q.OR)
        searches = searches.filter(in_query | Q(id__in=results.filter(in_result).values("search")))
    if only_saved:
        searches = searches.filter(id__in=results.filter(saved=True).values("search"))
    return searches.order_by("-at", "-id").prefetch_related("results")
