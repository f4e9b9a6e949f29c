"""History and finds keep their own copies of titles and snippets. They show only while the user may see the page."""

from collections.abc import Collection
from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet

from searchsite.accounts.models import KeptResult, Search, Sighting, Watch
from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.access.takedowns import Takedowns
from searchsite.corpus.access.visibility import visible_urls
from searchsite.corpus.db.bulk import batches
from searchsite.corpus.models import Url
from searchsite.text.urls import keys

Kept = TypeVar("Kept", KeptResult, Sighting)


def results_of(user: User) -> QuerySet[KeptResult]:
    return _visible(KeptResult.objects.filter(search__user=user), user)


def finds_of(user: User, **only: object) -> QuerySet[Sighting]:
    return _visible(Sighting.objects.filter(watch__user=user, **only), user)


def _visible(kept: QuerySet[Kept], user: User) -> QuerySet[Kept]:
    if not (urls := dict(kept.values_list("id", "url"))):  # as for most users' new finds, which every page counts
        return kept.none()
    visible = visible_urls(set(urls.values()), viewer_for(user))
    return kept.exclude(id__among=[pk for pk, url in urls.items() if url not in visible])


def forget_texts(addresses: Collection[str]) -> None:
    """For pages that a restricted site has let go of: nothing would hide these copies any more."""
    if own := set(filter(keys.is_key, addresses)):  # Orbweave may have handed these out under any of its names
        kept = (model.objects.filter(url__contains=keys.ROUTE).values_list("url") for model in (Sighting, KeptResult))
        addresses = [*addresses, *(url for urls in kept for (url,) in urls if keys.key_in(url) in own)]
    for batch in batches(addresses, 500):
        Sighting.objects.filter(url__in=batch).delete()
        KeptResult.objects.filter(url__in=batch, saved=False).delete()
        KeptResult.objects.filter(url__in=batch).update(title="")


def forget_taken_down(addresses: Collection[str], takedowns: Takedowns) -> None:
    """Also what quotes a page that has since gone or changed, and the queries that have the phrase."""
    forget_texts(addresses)
    for model in (Sighting, KeptResult):
        urls = model.objects.values_list("url", flat=True).distinct()
        forget_texts([url for url in urls if takedowns.covering(Url(address=url))])
    takedowns.delete_forbidden(Sighting.objects.all(), "title", "snippet")
    takedowns.delete_forbidden(KeptResult.objects.all(), "title")
    takedowns.delete_forbidden(Search.objects.all(), "query")
    takedowns.delete_forbidden(Watch.objects.all(), "query")
