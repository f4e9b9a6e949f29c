import json
import shlex
from argparse import ArgumentParser
from collections import Counter, defaultdict
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Count

from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Holding, Site
from searchsite.corpus.sites import registry, reporting, source_rules
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import CRAWLED, PRIVATE, PUBLIC, SiteKind, State
from searchsite.crawls import reports
from searchsite.errors import InputError
from searchsite.operations import held_removals, monitoring
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.operations.sites_file import applying, export, parsing
from searchsite.search import refresh
from searchsite.text.wording import counted

ACTIONS = ("list", "add", "remove", "confirm", "apply", "export")
FLAGS = {"json": "list", "dry_run": "apply", "prune": "apply"} | dict.fromkeys(parsing.PARSERS, "add")


class Command(OrbweaveCommand):
    help = (
        "List the known sites, add one, remove one with the pages that no other holds, or confirm a held-back removal. "
        "`apply FILE` and `export` read and write sites, synonyms and pins as TOML."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=ACTIONS, nargs="?", default="list")
        parser.add_argument("url", nargs="?", help="the site's seed; for apply, the file")
        parser.add_argument("--json", action="store_const", const=True, help="list: for a program to read")
        parser.add_argument("--dry-run", action="store_const", const=True, help="apply: only show the difference")
        parser.add_argument("--prune", action="store_const", const=True, help="apply: remove what the file lacks")
        of_a_site = parser.add_argument_group("a site's options, for add")
        for name in parsing.PARSERS:
            of_a_site.add_argument(*dict.fromkeys((_flag(name), f"--{name}")), metavar="VALUE")

    def handle(self, *args: Any, **options: Any) -> None:
        action, target = options["action"], options["url"]
        given = {name: options[name] for name in FLAGS if options[name] is not None}
        if stray := next((name for name in given if FLAGS[name] != action), None):
            raise InputError(f"{_flag(stray)} goes with `sites {FLAGS[stray]}`, not with `sites {action}`")
        if action == "list":
            self._list(as_json="json" in given)
        elif action == "export":
            self._export(target)
        elif action == "apply":
            self._apply(target, **given)
        elif not target:
            raise InputError(f"name the site to {action}: sites {action} URL")
        elif action == "add":
            self._add(target, {name: parsing.PARSERS[name](text.strip()) for name, text in given.items()})
        elif action == "confirm":
            self.say(held_removals.confirm(registry.find(target)))
        else:
            self._remove(registry.find(target))

    def _list(self, *, as_json: bool) -> None:
        sites = list(registry.listed())
        shown = Holding.objects.filter(url__state=State.INDEXED)
        indexed = Counter(dict(shown.values_list("site").annotate(Count("id"))))
        waiting = removals.awaiting_confirmation(*sites)
        if as_json:
            facts = [_facts_of(site, indexed[site.id], waiting[site.id]) for site in sites]
            self.stdout.write(json.dumps(facts, cls=DjangoJSONEncoder, indent=2))
            return
        locked_out, set_aside = monitoring.unable_to_sign_in(sites), defaultdict(list)
        for site_id, address in monitoring.set_aside().values_list("site", "url__address"):
            set_aside[site_id].append(address)
        for site in sites:
            self._show(site, indexed[site.id], is_locked_out=site.id in locked_out)
            self._offer_to_confirm(site, waiting[site.id])
            if addresses := set_aside[site.id]:
                self.say(f"    Set aside, because the crawler kept dying on them: {', '.join(addresses)}")
        if not sites:
            self.stderr.write("No site yet. Add one with: crawl dictionary -a seeds=URL", str)

    def _add(self, typed: str, options: dict[str, Any]) -> None:
        seed = registry.with_known_scheme(parse_seed(typed))
        url = parsing.seed_for(seed.url, options.get("kind"))
        options = ({"auth": seed.auth} if seed.auth else {}) | options
        known = registry.listed().filter(seed=url).first()
        effects = registry.describe(known, options) if known else registry.preview(Site(seed=url), options)
        if known:
            site = registry.change(known, options)
            self.say(f"{url} was known already. It keeps its options{', but for those given' * bool(effects)}.")
        else:
            registry.check_crawlable(url)
            site = registry.add(Site(seed=url).with_options(options))
            next_step = " A running server crawls it soon; so does `crawl dictionary`." * registry.scheduled().contains(
                site
            )
            self.say(
                f"Added {url}.{next_step}"
                + f" `tokens create --site {url}` makes its token." * (site.kind == SiteKind.PUSH)
            )
        for effect in (*effects, *reporting.notices(site)):
            self.say(effect)
        self._offer_to_confirm(site, removals.awaiting_confirmation(site).total())
        refresh.refresh_all()

    def _offer_to_confirm(self, site: Site, pages: int) -> None:
        if pages:
            self.say(f"    Held back: the removal of {counted(pages, 'page')}. To carry it out:")
            self.say(f"        sites confirm {shlex.quote(site.seed)}")

    def _apply(self, path: str | None, *, dry_run: bool = False, prune: bool = False) -> None:
        if not path:
            raise InputError("name the file to apply: sites apply FILE")
        found = (applying.difference if dry_run else applying.apply)(parsing.read(path), prune=prune)
        for text in (*(change.text for change in found.changes), *found.notes):
            self.say(text)
        for notice in (notice for site in found.sites for notice in reporting.notices(site)):
            self.say(notice)
        changes = counted(len(found.changes), "change")
        done = f"Would make {changes}. This was a dry run." if dry_run else f"Made {changes}."
        self.say(done if found.changes else "Nothing to change.")

    def _export(self, target: str | None) -> None:
        if target:
            raise InputError("export writes to standard output: sites export > FILE")
        self.stdout.write(export.exported(), ending="")
        for site in export.kept_sites():
            if secrets := export.secrets_of(site):
                self.stderr.write(f"Left out, as secret: {', '.join(secrets)} of {site.seed}", str)

    def _remove(self, site: Site) -> None:
        before, _ = reports.size()
        for outer in source_rules.exclusions_in_place_of(site):
            self.say(f"{outer.seed} now has this folder in its `exclude`, since their readers differ.")
        registry.remove(site)
        refresh.refresh_all()
        reports.take_snapshot(final=True)
        self.say(f"Removed {site.seed} and {counted(max(0, before - reports.size()[0]), 'page')}.")

    def _show(self, site: Site, indexed: int, *, is_locked_out: bool) -> None:
        facts = [f"{site.seed}  {site.label if site.is_a_source else site.kind}", counted(indexed, "page")]
        if site.kind in CRAWLED:
            facts += f"scope {site.scope}", f"depth {site.depth}"
        if site.visible != PUBLIC:
            facts.append(PRIVATE if site.visible == PRIVATE else f"visible to {site.visible}")
        if monitoring.is_cut_short(site):
            facts.append(f"stopped at its limit of {counted(site.pages, 'page')}")
        success = site.status.last_success_at
        facts.append(f"last success {success:%Y-%m-%d %H:%M} UTC" if success else "no success yet")
        marks = {"blocked": site.blocked, "paused": site.paused, "changes pending": site.status.changes_pending}
        marks[monitoring.sign_in_trouble(site).lower()] = is_locked_out
        self.say(", ".join([*facts, *filter(marks.get, marks)]))
        if problem := site.status.current_problem:
            self.say(f"    Problem: {problem}")
        for notice in reporting.notices(site):
            self.say(f"    {notice}")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _facts_of(site: Site, indexed: int, held_back: int) -> dict[str, Any]:
    return {
        "seed": site.seed,
        **export.options_of(site),
        "secrets": export.secrets_of(site),
        "paused": site.paused,
        "indexed": indexed,
        "last_success_at": site.status.last_success_at,
        "problem": site.status.current_problem,
        "held_back": held_back,
        "changes_pending": site.status.changes_pending,
    }
