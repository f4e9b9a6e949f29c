import shlex
from argparse import ArgumentParser
from typing import Any

from searchsite.corpus import sites
from searchsite.corpus.models import Site
from searchsite.corpus.states import SiteKind, State
from searchsite.crawls import reports
from searchsite.errors import InputError
from searchsite.operations import held_removals, monitoring
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search import refresh
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "List the known sites, remove one with the pages that no other holds, or confirm a held-back removal."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=("list", "remove", "confirm"), nargs="?", default="list")
        parser.add_argument("url", nargs="?")

    def handle(self, *args: Any, **options: Any) -> None:
        action = options["action"]
        if action == "list":
            for site in sites.listed():
                self._show(site)
            if not sites.listed().exists():
                self.stderr.write("No site yet. Add one with: crawl dictionary -a seeds=URL", str)
        elif not options["url"]:
            raise InputError(f"name the site to {action}: sites {action} URL")
        elif action == "confirm":
            self.say(held_removals.confirm(sites.find(options["url"])))
        else:
            self._remove(sites.find(options["url"]))

    def _remove(self, site: Site) -> None:
        before, _ = reports.size()
        sites.remove(site)
        refresh.refresh_all()
        reports.take_snapshot(final=True)
        self.say(f"Removed {site.seed} and {counted(max(0, before - reports.size()[0]), 'page')}.")

    def _show(self, site: Site) -> None:
        held = site.urls.filter(refusal="")
        facts = [f"{site.seed}  {site.kind}", counted(held.filter(url__state=State.INDEXED).count(), "page")]
        if site.kind != SiteKind.OWNER:
            facts += f"scope {site.scope}", f"depth {site.depth}"
        success = site.last_success_at
        facts.append(f"last success {success:%Y-%m-%d %H:%M} UTC" if success else "no success yet")
        facts += (mark.replace("_", " ") for mark in ("blocked", "paused", "changes_pending") if getattr(site, mark))
        self.say(", ".join(filter(None, [*facts, monitoring.sign_in_trouble(site).lower()])))
        if problem := monitoring.problem_of(site):
            self.say(f"    Problem: {problem}")
        if site.held_back:
            self.say(f"    Held back: the removal of {counted(site.held_back, 'page')}. To carry it out:")
            self.say(f"        sites confirm {shlex.quote(site.seed)}")
        if set_aside := monitoring.set_aside_of(site).values_list("url__address", flat=True):
            self.say(f"    Set aside, because the crawler kept dying on them: {', '.join(set_aside)}")
