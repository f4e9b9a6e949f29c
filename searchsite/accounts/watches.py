"""Queries that a user keeps, to be told of the pages that come to match them.

They are checked whenever the index has taken changes, against the pages that changed.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from django.contrib.auth.models import User
from django.db import transaction

from searchsite.accounts.models import Preferences, Sighting, Watch, lock_user
from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.access.directory import directory
from searchsite.corpus.models import Page, Url
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing import changes
from searchsite.corpus.writing.changes import Position
from searchsite.errors import InputError
from searchsite.search import backends, engine
from searchsite.search.query.parser import Occur, Tree, parse
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.listing import results_of
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import clean, lower, terms_of
from searchsite.text.ids import stable_id

MAX_WATCHES = 100
MOST_MATCHES = 10_000
KEPT_SIGHTINGS = 1000
MAX_REDIRECTS = 10

Texts = Mapping[int, int]  # by URL id, a digest of the page's text


def prepare(user: User, query: str) -> Watch:
    """A watch that is not stored yet, and knows the pages that match already."""
    query = clean(query)
    if parse(query).is_empty:
        raise InputError("There is nothing to watch for: type a word first.")
    if user.watches.exclude(query=query).count() >= MAX_WATCHES:
        raise InputError(f"You have {MAX_WATCHES} watches already. Remove one first.")
    watch = Watch(user=user, query=query)
    _remember(watch, _matches(query, None, viewer_for(user)))
    return watch


@transaction.atomic
def store(watch: Watch) -> Watch:
    """Returns the user's earlier watch instead, if one has the same query."""
    lock_user(watch.user)
    Preferences.objects.get_or_create(user=watch.user)  # for the feed's secret
    state = {"created_at": watch.created_at, "known": watch.known, "known_texts": watch.known_texts}
    return watch.user.watches.filter(query=watch.query).first() or watch.user.watches.create(query=watch.query, **state)


def check_all() -> None:
    """Costs one search for each different query and viewer, among the pages that changed since the last check."""
    if not Watch.objects.exists() or not (head := backends.backend().position()):
        return
    behind = Watch.objects.exclude(checked_change=head.id, checked_stamp=head.stamp)
    if not (watches := list(behind.values_list("id", "query", "user", "checked_change", "checked_stamp"))):
        return

    @cache
    def changed_since(position: Position) -> set[int] | None:
        """None if the change log does not reach back that far."""
        return set(changes.urls_between(position, head)) if changes.continues_from(position) else None

    @cache
    def matches_since(position: Position, query: str, viewer: Viewer) -> Texts:
        return _matches(query, changed_since(position), viewer)

    users = User.objects.filter(id__among={user_id for _, _, user_id, *_ in watches})
    viewers = {user.id: viewer_for(user) for user in users}
    if not directory().has_grants:  # no name matters, so users in the same groups share a search
        viewers = {user_id: replace(viewer, name="") for user_id, viewer in viewers.items()}
    for watch_id, query, user_id, *position in watches:
        if viewer := viewers.get(user_id):
            _report_new(watch_id, matches_since(Position(*position), query, viewer))
    checked = Watch.objects.filter(id__among=[watch_id for watch_id, *_ in watches])
    checked.update(checked_change=head.id, checked_stamp=head.stamp)


def _report_new(watch_id: int, matches: Texts) -> None:
    if not matches or not (watch := Watch.objects.filter(id=watch_id).first()):
        return
    if all(watch.known_texts.get(str(url_id)) == text for url_id, text in matches.items()):
        return
    sightings = _sightings(watch, _new_among(matches, watch))  # before the transaction: snippets take time
    with transaction.atomic():
        if not (current := Watch.objects.select_for_update().filter(id=watch_id).first()):
            return
        if current.known != watch.known:  # another process has checked it meanwhile
            sightings = _sightings(current, _new_among(matches, current))
        _remember(current, matches)
        current.save(update_fields=["known", "known_texts"])
        Sighting.objects.bulk_create(sightings)
        surplus = current.sightings.values_list("id", flat=True)[KEPT_SIGHTINGS:]
        current.sightings.filter(id__among=list(surplus)).delete()


def _remember(watch: Watch, matches: Texts) -> None:
    watch.known = sorted({*watch.known, *matches})
    watch.known_texts |= {str(url_id): text for url_id, text in matches.items()}


def _new_among(matches: Texts, watch: Watch) -> list[int]:
    """One URL for each page that the watch has not seen, at this address or at any other."""
    known, texts = set(watch.known), {*watch.known_texts.values()}
    unknown = matches.keys() - known
    originals = _originals_of(known | unknown) if unknown else {}
    pages = {originals.get(url_id, url_id) for url_id in known}
    new = []
    for url_id in sorted(unknown, key=lambda each: (each in originals, each)):  # an original before its copies
        page = originals.get(url_id, url_id)
        if page not in pages and matches[url_id] not in texts:
            new.append(url_id)
        pages.add(page)
        texts.add(matches[url_id])
    return new


def _originals_of(url_ids: Collection[int]) -> dict[int, int]:
    """For those that are redirects or copies: the page that they lead to."""
    ends = {url_id: url_id for url_id in url_ids}
    for _ in range(MAX_REDIRECTS):
        pointing = Url.objects.filter(id__among=set(ends.values()), target__isnull=False)
        if not (targets := dict(pointing.values_list("id", "target_id"))):
            break
        ends = {url_id: targets.get(end, end) for url_id, end in ends.items()}
    return {url_id: end for url_id, end in ends.items() if end != url_id}


def _sightings(watch: Watch, url_ids: Collection[int]) -> list[Sighting]:
    """A page that has not changed since the watch was made is no find, whatever made it match."""
    pages = Page.objects.filter(url__among=url_ids, stored_at__gte=watch.created_at).order_by("-stored_at")
    hits = [Hit(url_id) for url_id in pages.values_list("url", flat=True)[:KEPT_SIGHTINGS]]
    viewer = viewer_for(watch.user)
    return [
        Sighting(
            watch=watch, url=each.url, title=each.title, snippet=each.snippet, found_at=each.stored_at, is_new=True
        )
        for each in results_of(hits, _strict(watch.query, viewer), {}, viewer)
    ]


def _strict(query: str, viewer: Viewer) -> Tree:
    """A watch waits for all of its words but the stop words, as they were typed."""
    tree = engine.tree_of(query, viewer) if ":" in query else parse(query)
    required = [text for text in tree.wanted if terms_of(text.text) and lower(text.text) not in STOP_WORDS]
    return replace(tree, texts=tuple(replace(t, occur=Occur.MUST) if t in required else t for t in tree.texts))


def _matches(query: str, among: set[int] | None, viewer: Viewer) -> Texts:
    if among == set() or not (url_ids := engine.matching_ids(_strict(query, viewer), MOST_MATCHES, among, viewer)):
        return {}
    pages = Page.objects.filter(url__among=url_ids).values_list("url", "url__title", "sketch")
    return {url_id: stable_id(title.encode() + bytes(sketch)) for url_id, title, sketch in pages}
