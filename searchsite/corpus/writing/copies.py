"""Copies of a page, and of a news story, form a group, and one of them is elected as its original."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, Q

from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Fingerprint, Page, Url
from searchsite.corpus.states import State
from searchsite.corpus.writing import backlog, content, editions
from searchsite.reasons import Reason
from searchsite.text.analysis import similarity
from searchsite.text.analysis.similarity import SHORT_PAGE_RUNS
from searchsite.text.analysis.tokens import words_of
from searchsite.text.documents import Document
from searchsite.text.documents.differences import Wording
from searchsite.text.ids import connected, stable_id
from searchsite.text.urls import front_of, parts_of
from searchsite.text.urls.editions import are_in_two_versions

NEAR_COPY = 0.85
SAME_STORY = 0.7
SAME_HEADLINE_WITHIN = timedelta(hours=12)
END_OF_A_DAY = timedelta(hours=30)  # after its start in UTC, as far west as Chicago
CANDIDATES_A_KEY = 10
LARGE_GROUP = 500
COPY_REASON = "a copy of another page"


class Comparable(NamedTuple):
    """What a page is compared by."""

    id: int
    address: str
    state: str
    shown_id: int | None
    title: str
    heading: str
    kind: str
    published: datetime | None
    canonical_id: int | None
    sketch: similarity.Sketch


def keys_of(document: Document, sketch: similarity.Sketch) -> tuple[int, list[int]]:
    """The key that only exact copies share, and the keys under which near copies meet."""
    text = document.main_text() or "\n".join(document.visible_texts())
    if len(sketch) < SHORT_PAGE_RUNS:
        exact, near = stable_id(f"{document.title}\n{text}"), []
    else:
        exact, near = stable_id(text), similarity.bands_of(sketch)
    if document.kind == "news" and document.published:
        headline = " ".join(words_of(document.title))
        days = {(document.published + shift).date() for shift in (timedelta(0), SAME_HEADLINE_WITHIN)}
        near += [stable_id(f"{day} {headline}") for day in sorted(days)]
    return exact, near


def regroup(left: Collection[int], came: Mapping[int, tuple[int, list[int]]]) -> dict[int, tuple[str, str]]:
    """Elect the originals anew, after the texts of `left` went and those of `came` were stored.

    Returns the state before and after, for the original of each group that changed, and for every page whose state
    or original did. Writers cannot see each other's pages, so beside others it leaves the election in the backlog.
    """
    Fingerprint.objects.filter(url__among=left).delete()
    fingerprints = [(key, url_id) for url_id, (exact, near) in came.items() for key in {exact, *near}]
    bulk.insert(Fingerprint, ("key", "url_id"), fingerprints)
    if not locking.is_shared():
        return _regroup(left, came)
    backlog.add({backlog.ELECTIONS: {"left": list(left), "came": list(came.items())}})
    return {}


def regroup_backlog() -> dict[int, tuple[str, str]]:
    """One election for all the writes in the backlog. Returns the same as `regroup`."""
    left: set[int] = set()
    came: dict[int, tuple[int, list[int]]] = {}
    for write in backlog.take(backlog.ELECTIONS):
        left.update(write["left"])
        for url_id in write["left"]:
            came.pop(url_id, None)
        came.update(write["came"])
    return _regroup(left, came) if left or came else {}


def _regroup(left: Collection[int], came: Mapping[int, tuple[int, list[int]]]) -> dict[int, tuple[str, str]]:
    of_removed_pages = Url.objects.filter(target__among=left, state=State.DUPLICATE)
    orphaned_copies = of_removed_pages.values_list("id", "target_id", "page__canonical_id") if left else ()
    # Copies of one page stay together when it goes. Pages that only named it may be nothing like each other.
    joined = [(url_id, url_id if declared == original else -original) for url_id, original, declared in orphaned_copies]
    for one, other in _pairs(came):
        joined.append((one.id, other.id))
        if other.state == State.DUPLICATE and other.shown_id is not None and other.shown_id not in left:
            joined.append((other.id, other.shown_id))
    elected = _elect(connected(joined), left, came)
    editions.regroup(left, came)
    return elected


def finish_elections() -> dict[int, tuple[str, str]]:
    """Elect the real original of each large group that has a stand-in. Returns the same as `regroup`."""
    pending = Url.objects.filter(election_pending=True)
    found = pending.values_list("id", "state", "target_id")
    stand_ins = {target if state == State.DUPLICATE else url_id for url_id, state, target in found}
    if not stand_ins:
        return {}
    pending.update(election_pending=False)
    return _elect(connected(_copies_of(stand_ins)), final=True)


def _copies_of(originals: Collection[int]) -> list[tuple[int, int]]:
    """Each copy's id, with its original's."""
    found = Url.objects.filter(target__among=originals, target__isnull=False).values_list("id", "target_id", "state")
    return [(url_id, original) for url_id, original, state in found if state == State.DUPLICATE]


def _pairs(came: Mapping[int, tuple[int, list[int]]]) -> list[tuple[Comparable, Comparable]]:
    sharing = _pages_by_key({key for exact, near in came.values() for key in (exact, *near)})
    candidates = {
        url_id: {other for key in (exact, *near) for other in sharing.get(key, ())} - {url_id}
        for url_id, (exact, near) in came.items()
    }
    declared = Page.objects.filter(Q(canonical_id__among=came) | Q(url__among=came), canonical_id__isnull=False)
    for url_id, canonical_id in declared.values_list("url_id", "canonical_id"):
        assert canonical_id is not None
        one, other = (url_id, canonical_id) if url_id in came else (canonical_id, url_id)
        candidates[one].add(other)
    candidates = {url_id: others for url_id, others in candidates.items() if others}
    pages = comparables({*candidates, *(other for others in candidates.values() for other in others)})
    same, near = [], list[tuple[Comparable, Comparable]]()
    for url_id, others in candidates.items():
        for other in others & pages.keys():
            pair = pages[url_id], pages[other]
            if other in sharing.get(came[url_id][0], ()):
                same.append(pair)
            elif are_copies(*pair):
                if _are_copies_whatever_they_say(*pair):
                    same.append(pair)
                elif not are_in_two_versions(pair[0].address, pair[1].address):  # they are editions
                    near.append(pair)
    read = content.documents_of({page.id for pair in near for page in pair}) if near else ()
    texts = {url_id: Wording(document) for url_id, document in read}
    return same + [(one, other) for one, other in near if not texts[one.id].differs_in_a_fact(texts[other.id])]


def _are_copies_whatever_they_say(one: Comparable, other: Comparable) -> bool:
    """A page's author may name its original, and each paper edits a story."""
    return one.canonical_id == other.id or other.canonical_id == one.id or one.kind == other.kind == "news"


def _pages_by_key(keys: Collection[int]) -> dict[int, list[int]]:
    """The keys that several pages share, each with a few of its pages: a site's template may give thousands one."""
    table = Fingerprint._meta.db_table
    few = f'SELECT url_id FROM "{table}" WHERE "key" = %s LIMIT {CANDIDATES_A_KEY}'
    shared = Fingerprint.objects.filter(key__among=keys).values_list("key", "url_id")
    found: dict[int, list[int]] = defaultdict(list)
    limit = 3 * len(keys) + 100
    for key, url_id in (sample := list(shared[:limit])):
        found[key].append(url_id)
    if len(sample) == limit:
        with connection.cursor() as cursor:
            for key in keys:
                cursor.execute(few, [key])
                found[key] = [url_id for (url_id,) in cursor.fetchall()]
    return {key: url_ids[:CANDIDATES_A_KEY] for key, url_ids in found.items() if len(url_ids) > 1}


def are_copies(one: Comparable, other: Comparable) -> bool:
    alike = similarity.similarity(one.sketch, other.sketch)
    if one.canonical_id == other.id or other.canonical_id == one.id:
        # A template that names a front page as every page's original is a common mistake.
        original, copy = (other, one) if one.canonical_id == other.id else (one, other)
        folder, own_path = front_of(original.address), parts_of(copy.address).path
        is_above = folder is not None and own_path.startswith(folder) and own_path != parts_of(original.address).path
        return alike >= SAME_STORY or not (is_above or folder == "/")
    titles = set(words_of(one.title)), set(words_of(other.title))
    if one.kind == other.kind == "news":
        return alike >= SAME_STORY or (titles[0] == titles[1] and _are_close(one.published, other.published))
    same_name = (titles[0] <= titles[1] or titles[1] <= titles[0]) and not any(map(str.isdigit, titles[0] ^ titles[1]))
    return alike >= NEAR_COPY and same_name and words_of(one.heading) == words_of(other.heading)


def _are_close(one: datetime | None, other: datetime | None) -> bool:
    if not (one and other):
        return False
    is_only_a_day = time() in (one.time(), other.time())
    return abs(one - other) <= SAME_HEADLINE_WITHIN or (is_only_a_day and one.date() == other.date())


def _elect(
    groups: list[list[int]], left: Collection[int] = (), came: Collection[int] = (), *, final: bool = False
) -> dict[int, tuple[str, str]]:
    """A group needs to list only its originals and its new members: the other copies have lost to one before."""
    pages = comparables([url_id for ids in groups for url_id in ids])
    if not pages:
        return {}
    namers = Page.objects.filter(canonical_id=OuterRef("url_id"), canonical_id__isnull=False)
    named = set(Page.objects.filter(Exists(namers), url__among=pages).values_list("url_id", flat=True))
    originals: dict[int, int] = {}  # of each page
    stand_ins = []
    for ids in groups:
        if members := [pages[url_id] for url_id in ids if url_id in pages]:
            elected = min(members, key=lambda page: precedence(page, page.id in named))
            if not final and (stand_in := _stand_in(members, elected, left, came)):
                elected = stand_in
                stand_ins.append(stand_in.id)
            originals |= {page.id: elected.id for page in members if page is elected or page.shown_id != elected.id}
    replaced = [pk for pk, original in originals.items() if pk != original and pages[pk].state == State.INDEXED]
    originals |= {url_id: originals[former] for url_id, former in _copies_of(replaced) if url_id not in pages}

    elected_ids = set(originals.values())
    Url.objects.filter(id__among=elected_ids).update(state=State.INDEXED, reason="", reason_code="", target=None)
    as_a_copy = State.DUPLICATE.value, COPY_REASON, Reason.COPY.value
    copies = ((*as_a_copy, original, url_id) for url_id, original in originals.items() if url_id != original)
    bulk.update(Url, ("state", "reason", "reason_code", "target_id"), copies)
    if stand_ins:
        Url.objects.filter(id__among=stand_ins).update(election_pending=True)
    return {
        pk: (pages[pk].state if pk in pages else State.DUPLICATE, State.INDEXED if pk == original else State.DUPLICATE)
        for pk, original in originals.items()
    }


def _stand_in(
    members: list[Comparable], best: Comparable, left: Collection[int], came: Collection[int]
) -> Comparable | None:
    """A new original rewrites every copy's row, and a crawl may bring a better one, or remove the last one, in each
    batch. So a large group makes do with a stand-in until `finish_elections`."""
    for page in members:
        is_replaced = page is not best and page.state == State.INDEXED and page.id not in came
        if is_replaced and Url.objects.filter(target=page.id)[LARGE_GROUP:].exists():
            return page
    if len(members) > LARGE_GROUP and best.id not in left:
        return min(members, key=lambda page: page.id)  # ids are hashes, so this one is unlikely to be removed next
    return None


def precedence(page: Comparable, named_canonical: bool) -> tuple[object, ...]:
    """The lowest is elected, so the same page wins in whatever order the copies were found."""
    earliest = page.published if page.kind == "news" and page.published else datetime.max.replace(tzinfo=UTC)
    if earliest.time() == time():  # it gives only a day, so it may be from the end of that
        earliest += END_OF_A_DAY
    address = page.address.partition("://")[2]
    insecure = page.address.startswith("http:")
    return earliest, page.canonical_id is not None, not named_canonical, len(address), insecure, address


def comparables(url_ids: Collection[int]) -> dict[int, Comparable]:
    if not url_ids:
        return {}
    found = Page.objects.filter(url__among=url_ids).values_list(
        "url_id", "url__address", "url__state", "url__target_id", "url__title",
        "heading", "kind", "published", "canonical_id", "sketch",
    )  # fmt: skip
    return {row[0]: Comparable(*row[:-1], similarity.unpack(row[-1])) for row in found}
