"""Keeps each page's family up to date: see text/documents/editions. It runs with the election of originals."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import Q

from searchsite.corpus.db import bulk
from searchsite.corpus.models import EditionKey, Page, Url
from searchsite.corpus.states import SHOWN, State
from searchsite.corpus.writing import changes
from searchsite.text.analysis import versions
from searchsite.text.documents import Document
from searchsite.text.documents.editions import Edition, address_key, arranged, keys_of, plain_ids

COLUMNS = ("url_id", "url__address", "url__title", "heading", "lang", "version", "sketch")


def store_keys(left: Collection[int], came: Mapping[int, tuple[str, Document]]) -> None:
    """`came` has each page's address and text."""
    if left:
        bulk.delete(EditionKey.objects.filter(url__among=left))
    rows = (
        (key, url_id)
        for url_id, (address, page) in came.items()
        for key in keys_of(address, page.title, versions.name_of(page.version), page.translations)
    )
    bulk.insert(EditionKey, ("key", "url_id"), rows)


def regroup(left: Collection[int], came: Collection[int]) -> None:
    if not left and not EditionKey.objects.exists():
        return
    urls, keys = _related({*left, *came})
    found = Page.objects.filter(url__among=urls, url__state__in=SHOWN).values_list(*COLUMNS) if urls else ()
    now = arranged({row[0]: Edition._make((*row[:-1], bytes(row[-1]))) for row in found}, keys)
    changed = {pk: new for pk, old in urls.items() if (new := now.get(pk, (None, ""))) != old}
    if changed:
        bulk.update(Url, ("family_id", "version"), ((*changed[pk], pk) for pk in sorted(changed)))
        changes.log(changed.keys() | _copies_with(changed))


def _related(url_ids: set[int]) -> tuple[dict[int, tuple[int | None, str]], dict[int, set[int]]]:
    """The stored family and version of each page that a change to these may affect, and who shares each key."""
    urls: dict[int, tuple[int | None, str]] = {}
    keys, seen, families = defaultdict[int, set[int]](set), set[int](), set[int]()
    while url_ids or families:
        seen |= url_ids
        rows = Url.objects.filter(Q(id__among=url_ids) | Q(family_id__among=families, family_id__isnull=False))
        found = [row for row in rows.values_list("id", "address", "family_id", "version") if row[0] not in urls]
        own = EditionKey.objects.filter(url__among=[row[0] for row in found]).values_list("key", flat=True)
        plain = {pk: address_key(address) for pk, address, *_ in found}
        asked = {*own, *plain.values()} - keys.keys()
        for key, url_id in EditionKey.objects.filter(key__among=asked).values_list("key", "url_id"):
            keys[key].add(url_id)
        keyed = set[int]().union(*keys.values())
        found = [row for row in found if row[0] in keyed or plain[row[0]] in keys or row[2:] != (None, "")]
        families = {row[2] for row in found if row[2] is not None} - {family for family, _ in urls.values()}
        urls |= {row[0]: row[2:] for row in found}
        url_ids = keyed.union(*(plain_ids(row[1]) for row in found)) - seen
    return urls, keys


def _copies_with(url_ids: Collection[int]) -> set[int]:
    """Copies are listed with the family of any one of them."""
    copies = Url.objects.filter(state=State.DUPLICATE, target__isnull=False)
    originals = set(copies.filter(id__among=url_ids).values_list("target_id", flat=True))
    return originals | set(copies.filter(target__among={*url_ids, *originals}).values_list("id", flat=True))
