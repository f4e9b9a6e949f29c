"""From what is stored to the file."""

from typing import Any

import tomli_w
from django.db.models import QuerySet

from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import SECRETS, is_secret
from searchsite.corpus.sites import registry
from searchsite.operations.sites_file.parsing import PARSERS
from searchsite.search.models import Pin, SynonymGroup


def kept_sites() -> QuerySet[Site]:
    """The sample site is not the operator's, so the file neither lists nor removes it."""
    return registry.listed().filter(is_sample=False)


def options_of(site: Site) -> dict[str, Any]:
    """Without the secrets."""
    return {name: value for name in PARSERS if not is_secret(name, value := getattr(site, name))}


def secrets_of(site: Site) -> list[str]:
    return [name for name in SECRETS if is_secret(name, getattr(site, name))]


def chosen_options(site: Site) -> dict[str, Any]:
    """Those that are not at their defaults, without the secrets. A `public` that was chosen is no default."""
    usual, chosen = Site(seed=site.seed).with_options({}), ("visible",) if site.visible_chosen else ()
    return {name: value for name, value in options_of(site).items() if name in chosen or value != getattr(usual, name)}


def exported() -> str:
    """The same on every machine that has the same sites, synonyms and pins."""
    groups = [group.texts for group in SynonymGroup.objects.order_by("id")]
    parts = [tomli_w.dumps({"synonyms": sorted(groups)})] if groups else []
    for site in sorted(kept_sites(), key=lambda site: site.seed):
        parts.append(_table("site", {"seed": site.seed} | chosen_options(site)))
    for pin in sorted(Pin.objects.order_by("id"), key=lambda pin: pin.key):
        parts.append(_table("pin", {"query": pin.query, "url": pin.url}))
    return "\n".join(parts)


def _table(section: str, values: dict[str, Any]) -> str:
    """Given the whole list, the library would write short tables inline, which are harder to edit and to compare."""
    return f"[[{section}]]\n{tomli_w.dumps(values, multiline_strings=True)}"
