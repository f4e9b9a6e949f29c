"""Queries that a user keeps, to be told of the pages that come to match them.

They are checked whenever the index has taken changes, against the pages that changed, and against all pages when
what their user may see has changed.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from searchsite.accounts.models import Preferences, Sighting, Watch, lock_user
from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.access import takedowns
from searchsite.corpus.access.directory import directory
from searchsite.corpus.access.visibility import access_of, visible_ids
from searchsite.corpus.models import Page, Url
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.corpus.writing import changes
from searchsite.corpus.writing.changes import Position
from searchsite.errors import InputError, OrbweaveError
from searchsite.process.deferred_writes import write_if_free
from searchsite.search import backends, engine
from searchsite.search.query.parser import Occur, Tree, parse
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.highlights import highlighters_for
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
    query, viewer = clean(query), viewer_for(user)
    if parse(query).is_empty:
        raise InputError("There is nothing to watch for: type a word first.")
    takedowns.check_query(query)
    if user.watches.count() >= MAX_WATCHES and not _same_as(user, query):
        raise InputError(f"You have {MAX_WATCHES} watches already. Remove one first.")
    watch = Watch(user=user, query=query, withheld=_withheld(query, viewer), checked_access=_access_digest(viewer))
    _remember(watch, _matches(query, None, viewer))
    return watch


@transaction.atomic
def store(watch: Watch) -> Watch:
    """Returns the user's earlier watch instead, if one has the same query."""
    lock_user(watch.user)
    Preferences.objects.get_or_create(user=watch.user)  # for the feed's secret
    if earlier := _same_as(watch.user, watch.query):
        return earlier
    watch.save()
    return watch


def _same_as(user: User, query: str) -> Watch | None:
    wanted = _without_case(query)
    return next((watch for watch in user.watches.only("user", "query") if _without_case(watch.query) == wanted), None)


def _without_case(query: str) -> object:
    """Case counts in operators, flags and filters. What has a colon may be a custom field's filter."""
    tree = parse(query)
    texts = (each if each.is_flag or ":" in each.text else replace(each, text=lower(each.text)) for each in tree.texts)
    return [replace(each, start=0) for each in texts], tree.filters


def check_after_a_change_of_access(user: User) -> None:
    """For a page that shows the user's finds, so that they need not wait for the worker."""
    if user.watches.exclude(checked_access=_access_digest(viewer_for(user))).exists():
        with suppress(OrbweaveError):  # the index is away
            write_if_free(partial(check, user.watches.all()))


def check_all() -> None:
    check(Watch.objects.all())


def check(watches: QuerySet[Watch]) -> None:
    """Costs one search for each different query and viewer: among the pages that changed since the last check, or
    among all if the viewer's access has changed."""
    rows = list(watches.values_list("id", "query", "user", "checked_access", "checked_change", "checked_stamp"))
    if not rows or not (head := backends.backend().position()):
        return

    @cache
    def changed_since(position: Position) -> set[int] | None:
        """None if the change log does not reach back that far."""
        return set(changes.urls_between(position, head)) if changes.continues_from(position) else None

    @cache
    def matches_since(position: Position | None, query: str, viewer: Viewer) -> Texts:
        return _matches(query, None if position is None else changed_since(position), viewer)

    users = User.objects.filter(id__among={user_id for _, _, user_id, *_ in rows})
    viewers = {user.id: viewer_for(user) for user in users}
    if not directory().has_grants:  # no name matters, so users in the same groups share a search
        viewers = {user_id: replace(viewer, name="") for user_id, viewer in viewers.items()}
    digest_of, checked = cache(_access_digest), defaultdict(list)
    for watch_id, query, user_id, access, *position in rows:
        if (viewer := viewers.get(user_id)) and (Position(*position), access) != (head, digest := digest_of(viewer)):
            _report_new(watch_id, matches_since(Position(*position) if access == digest else None, query, viewer))
            checked[digest].append(watch_id)
    for digest, ids in checked.items():
        watches.filter(id__among=ids).update(checked_change=head.id, checked_stamp=head.stamp, checked_access=digest)


def _access_digest(viewer: Viewer) -> int:
    """Groups, a site's `visible` and access lists change what the viewer sees, though no page changes."""
    access = access_of(viewer)
    principals = access.principals if access.is_limited and access.directory.has_grants else ()
    return stable_id(repr((access.is_limited, sorted(access.hidden_sites), sorted(principals))))


def _withheld(query: str, viewer: Viewer) -> list[int]:
    if not access_of(viewer).is_limited:
        return []
    url_ids = engine.matching_ids(_strict(query, OPERATOR), MOST_MATCHES, viewer=OPERATOR, copies=True)
    return sorted(set(url_ids) - visible_ids(url_ids, viewer))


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
    """A page that has not changed since the watch was made is no find, unless it was hidden from the user then."""
    is_new = Q(stored_at__gte=watch.created_at) | Q(url__among={*watch.withheld}.intersection(url_ids))
    pages = Page.objects.filter(is_new, url__among=url_ids).order_by("-stored_at")
    hits = [Hit(url_id) for url_id in pages.values_list("url", flat=True)[:KEPT_SIGHTINGS]]
    viewer, now = viewer_for(watch.user), timezone.now()
    tree = _strict(watch.query, viewer)
    return [
        Sighting(watch=watch, url=each.url, title=each.title, snippet=each.snippet, found_at=now, is_new=True)
        for each in reversed(results_of(hits, tree, highlighters_for(tree), viewer))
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
