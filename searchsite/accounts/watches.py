"""Queries that a user keeps, to be told of the pages that come to match them.

They are checked when their page or their feed is read, so a watch that nobody reads costs nothing.
"""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from searchsite.accounts.models import Sighting, Watch
from searchsite.corpus.models import Page
from searchsite.errors import InputError
from searchsite.search.backends.embedded.reader import reading
from searchsite.search.query import matching
from searchsite.search.query.parser import Occur, Tree, parse
from searchsite.search.ranking.scoring import Hit
from searchsite.search.results.listing import results_of
from searchsite.text.languages import STOP_WORDS
from searchsite.text.tokens import clean, lower, terms_of

MAX_WATCHES = 100
MOST_MATCHES = 10_000
SIGHTINGS_AT_ONCE = 50
KEPT_SIGHTINGS = 200


def add(user: User, query: str) -> Watch:
    query = clean(query)
    if parse(query).is_empty:
        raise InputError("There is nothing to watch for: type a word first.")
    if watch := user.watches.filter(query=query).first():
        return watch
    if user.watches.count() >= MAX_WATCHES:
        raise InputError(f"You have {MAX_WATCHES} watches already. Remove one first.")
    return user.watches.create(query=query, known=_matching(_strict(query)))


def check(watch: Watch) -> None:
    tree = _strict(watch.query)
    unknown = set(_matching(tree)) - set(watch.known)
    pages = Page.objects.filter(url__among=unknown, stored_at__gte=watch.created_at).order_by("stored_at")
    stored = {
        url: (pk, at) for pk, url, at in pages.values_list("url", "url__address", "stored_at")[:SIGHTINGS_AT_ONCE]
    }
    if not (results := results_of([Hit(pk) for pk, _ in stored.values()], tree, {})):
        return
    with transaction.atomic():
        locked = Watch.objects.select_for_update().filter(id=watch.id).first()
        if locked is None or locked.known != watch.known:  # another request has just done this
            return
        Sighting.objects.bulk_create(
            Sighting(watch=watch, url=each.url, title=each.title, snippet=each.snippet, found_at=stored[each.url][1])
            for each in results
        )
        watch.known += [stored[each.url][0] for each in results]
        watch.save(update_fields=["known"])
        watch.sightings.filter(id__in=list(watch.sightings.values_list("id", flat=True)[KEPT_SIGHTINGS:])).delete()


def _strict(query: str) -> Tree:
    """A watch waits for all of its words, as they were typed."""
    tree = parse(query)
    telling = [text for text in tree.wanted if terms_of(text.text) and lower(text.text) not in STOP_WORDS]
    return replace(tree, texts=tuple(replace(t, occur=Occur.MUST) if t in telling else t for t in tree.texts))


def _matching(tree: Tree) -> list[int]:
    return reading(lambda reader: list(reader.scores(matching.read(tree, reader).pages, MOST_MATCHES)))
