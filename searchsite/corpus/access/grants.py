"""Writes who may see a document: its site, and its grants. Call these under the write lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from searchsite.corpus.access.directory import Directory, Placement
from searchsite.corpus.db import bulk
from searchsite.corpus.models import Grant, Url

SITE = "site:"
SUPERUSERS = "superusers"  # stands for an empty list of readers

Grants = dict[str, bool]  # whether each principal is required


def site_principal(site_id: int) -> str:
    return f"{SITE}{site_id}"


def of_placement(placement: Placement) -> Grants:
    return {site_principal(pk): pk in placement.all_of for pk in placement.all_of | placement.one_of}


def stored(url_ids: Iterable[int]) -> dict[int, Grants]:
    found: dict[int, Grants] = defaultdict(dict)
    rows = Grant.objects.filter(url__among=url_ids).values_list("url", "principal", "required")
    for url_id, principal, required in rows:
        found[url_id][principal] = required
    return found


def of_readers(readers: Collection[str] | None) -> Grants:
    return dict.fromkeys(() if readers is None else readers or [SUPERUSERS], False)


def with_other_readers(readers: Mapping[int, Collection[str] | None]) -> list[int]:
    """Those of a source's documents whose stored readers are not these."""
    before = stored(readers)
    return [url_id for url_id, own in readers.items() if before.get(url_id, {}) != of_readers(own)]


def assign(
    sites: Directory, urls: Collection[Url], holders: Mapping[int, Collection[int]],
    readers: Mapping[int, Collection[str] | None],
) -> list[Url]:  # fmt: skip
    """Returns the URLs whose access has changed; the caller saves their `site`. One that `readers` does not name
    keeps its readers, and None leaves it to the site."""
    before = stored(url.id for url in urls) if sites.has_grants else {}
    changed, replaced = [], {}
    for url in urls:
        old = before.get(url.id, {})
        placement = sites.place(url.address, holders[url.id])
        own = readers.get(url.id, [each for each in old if not each.startswith(SITE)] or None)
        new = of_placement(placement) | of_readers(own)
        if new != old:
            replaced[url.id] = new
        if new != old or placement.site != url.site_id:
            url.site_id = placement.site
            changed.append(url)
    if replaced:
        bulk.delete(Grant.objects.filter(url__among=replaced))
        rows = ((url_id, *grant) for url_id, grants in replaced.items() for grant in grants.items())
        bulk.insert(Grant, ("url_id", "principal", "required"), rows)
    return changed
