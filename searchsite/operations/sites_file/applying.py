"""The difference between the file and what is stored, as changes that can be shown or made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import SECRETS
from searchsite.corpus.sites import registry, reporting
from searchsite.corpus.states import PRIVATE
from searchsite.corpus.viewers import OPERATOR
from searchsite.crawls import reports
from searchsite.errors import InputError
from searchsite.operations.sites_file.export import kept_sites
from searchsite.operations.sites_file.parsing import PARSERS, SitesFile
from searchsite.search import refresh
from searchsite.search.models import Pin, SynonymGroup
from searchsite.search.ranking.pinning import is_indexed
from searchsite.text.wording import counted

# Any other option that the file leaves out goes back to its default. A forgotten line must not publish a site.
GUARDS = ("visible", "permissions", "blocked")
KEPT_UNLESS_GIVEN = (*SECRETS, *GUARDS)


class Change(NamedTuple):
    text: str  # starts with +, ~ or -
    make: Callable[[], object]


@dataclass
class Difference:
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what stays, though the file does not have it
    sites: list[Site] = field(default_factory=list)  # the new and the changed ones, as they will be


def apply(file: SitesFile, *, prune: bool = False) -> Difference:
    """In one transaction."""
    with writing():
        found = difference(file, prune=prune)
        for change in found.changes:
            change.make()
    if found.changes:
        refresh.refresh_all()
        reports.take_snapshot(final=True)
    return found


def difference(file: SitesFile, *, prune: bool = False) -> Difference:
    if prune and file.is_blank:  # as a failed export leaves it
        raise InputError("the file is empty, so --prune would remove everything; if that is meant, write: site = []")
    found = Difference()
    stored = {site.seed: site for site in registry.listed()}
    for seed, given in file.sites.items():
        if seed in stored:
            _compare_site(stored[seed], given, found)
        else:
            lines = (f"    {name} = {reporting.shown(name, value)}" for name, value in given.items())
            found.sites.append(new := Site(seed=seed).with_options(given))
            found.changes.append(Change("\n".join([f"+ site {seed}", *lines]), partial(registry.add, new)))
            found.notes += registry.preview(new, {})
    for site in (site for site in kept_sites() if site.seed not in file.sites):
        if prune:
            found.changes.append(Change(f"- site {site.seed}", partial(registry.remove, site)))
        else:
            found.notes.append(f"{site.seed} is not in the file. It stays; --prune removes it, with its pages.")
    if file.synonyms is not None or prune:
        found.changes += _synonym_changes(file.synonyms or [])
    elif groups := SynonymGroup.objects.count():
        found.notes.append(f"The file has no synonyms. Kept {counted(groups, 'group')}, which --prune removes.")
    if file.pins is not None or prune:
        found.changes += _pin_changes(file.pins or [])
        found.notes += _notes_on(file.pins or [])
    elif pins := Pin.objects.count():
        found.notes.append(f"The file has no pins. Kept {counted(pins, 'pin')}, which --prune removes.")
    return found


def _compare_site(site: Site, given: dict[str, Any], found: Difference) -> None:
    usual = Site(seed=site.seed).with_options({})
    wanted = {name: getattr(usual, name) for name in PARSERS if name not in KEPT_UNLESS_GIVEN} | given
    if wanted.get("visible") == site.visible == PRIVATE:  # as an export has it, whether or not that was chosen
        del wanted["visible"]
    after = site.with_options(wanted)
    if lines := reporting.changes(site, wanted):
        found.changes.append(Change("\n".join([f"~ site {site.seed}", *lines]), partial(registry.change, site, wanted)))
        found.sites.append(after)
        found.notes += registry.preview(site, wanted)
    elif notice := reporting.groups_notice(site):
        found.notes.append(notice)
    found.notes += (
        f"{site.seed} keeps {name} = {reporting.shown(name, value)}, since the file does not set it."
        for name in GUARDS
        if name not in given and getattr(after, name) == (value := getattr(site, name)) != getattr(usual, name)
    )


def _synonym_changes(wanted: list[str]) -> Iterator[Change]:
    stored = {group.terms: group for group in SynonymGroup.objects.order_by("id")}
    staying = set(wanted)
    yield from (Change(f"- synonyms {terms}", group.delete) for terms, group in stored.items() if terms not in staying)
    yield from (
        Change(f"+ synonyms {terms}", SynonymGroup(terms=terms).save) for terms in wanted if terms not in stored
    )


def _pin_changes(wanted: list[Pin]) -> Iterator[Change]:
    """A query's pins show in the order of their ids, so from the first one that is out of place, all are made anew."""
    stored, given = _by_query(Pin.objects.order_by("id")), _by_query(wanted)
    for key in stored | given:
        new = given[key]
        for pin in stored[key]:
            if new and (new[0].query, new[0].url) == (pin.query, pin.url):
                new = new[1:]
            else:
                yield Change(f"- pin {pin}", pin.delete)
        yield from (Change(f"+ pin {pin}", pin.save) for pin in new)


def _notes_on(pins: list[Pin]) -> Iterator[str]:
    """A file may be applied before its sites are crawled, so a new pin that shows nothing is not refused."""
    stored = set(Pin.objects.values_list("query", "url"))
    for pin in (pin for pin in pins if (pin.query, pin.url) not in stored):
        if not is_indexed(pin.url, OPERATOR):
            yield f"The pin {pin} shows nothing until that page is indexed."
        elif '"' in pin.query:
            yield f"The pin {pin} is for those words. In quotes, they show it only if the page has the phrase."


def _by_query(pins: Iterable[Pin]) -> dict[str, list[Pin]]:
    grouped = defaultdict(list)
    for pin in pins:
        grouped[pin.key].append(pin)
    return grouped
