"""Where sites and documents name a group. They name it by text, since a provider may bring the group only later."""

import re
from collections.abc import Collection, Iterable

from django.contrib.auth.models import Group

from searchsite.corpus.access import grants
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import AccessList, Grant, Site
from searchsite.corpus.states import SiteKind
from searchsite.corpus.writing.ingest import reassign_access
from searchsite.text.inputs.groups import KEYWORDS, groups_in, is_in_any, join_groups


def names() -> set[str]:
    return set(Group.objects.values_list("name", flat=True))


def unknown_among(named: Collection[str]) -> dict[str, list[str]]:
    """The names that are no group's, each with the groups or the keyword that may have been meant."""
    known = names() if named else set()
    return {name: _meant_by(name, [*KEYWORDS, *known]) for name in named if not is_in_any([name], known)}


def _meant_by(name: str, known: Iterable[str]) -> list[str]:
    """The same in another case, or several with something other than a comma between them."""
    by_folded = {each.casefold(): each for each in known}
    for separator in (r"\0", r"\s*[;|+&]\s*", r"\s+"):
        if all(parts := [by_folded.get(part, "") for part in re.split(separator, name.casefold())]):
            return [] if parts == [name] else parts
    return []


def sites_visible_to(name: str) -> list[Site]:
    sites = Site.objects.exclude(visible__in=KEYWORDS).order_by("seed")
    return [site for site in sites if is_in_any(groups_in(site.visible), {name})]


def sources_naming(name: str) -> list[Site]:
    """Those that have the group among a document's readers, or in an access list."""
    principal = f"group:{name}"
    site_ids = set(Grant.objects.filter(principal=principal).values_list("url__site", flat=True).distinct())
    for site_id, checks in AccessList.objects.values_list("site", "checks"):
        if any(principal in named for check in checks for named, _ in check):
            site_ids.add(site_id)
    return list(Site.objects.filter(id__in=site_ids).order_by("seed"))


def follow_rename(old: str, new: str) -> None:
    """In sites and in pushed documents. Any other source has names of its own, which each pass takes anew."""
    with writing():
        for site in sites_visible_to(old):
            renamed = join_groups(new if is_in_any([name], {old}) else name for name in groups_in(site.visible))
            Site.objects.filter(id=site.id).update(visible=renamed)
        pushed = Grant.objects.filter(principal=f"group:{old}", url__site__kind=SiteKind.PUSH)
        readers = {
            url_id: [f"group:{new}" if each == f"group:{old}" else each for each in own]
            for url_id, own in grants.stored(list(pushed.values_list("url", flat=True))).items()
        }
        reassign_access(readers, readers)
