from argparse import ArgumentParser
from typing import Any

from searchsite.corpus import sites
from searchsite.corpus.states import State
from searchsite.crawls import reports
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search import refresh
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "List the known sites, or remove one with the pages that no other holds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=("list", "remove"), nargs="?", default="list")
        parser.add_argument("url", nargs="?")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "remove":
            if not options["url"]:
                raise InputError("name the site to remove: sites remove URL")
            site, (before, _) = sites.find(options["url"]), reports.size()
            sites.remove(site)
            refresh.refresh_all()
            reports.take_snapshot(final=True)
            self.say(f"Removed {site.seed} and {counted(max(0, before - reports.size()[0]), 'page')}.")
            return
        for site in sites.listed():
            pages = counted(site.urls.filter(refusal="", url__state=State.INDEXED).count(), "page")
            success = (
                f"last success {site.last_success_at:%Y-%m-%d %H:%M} UTC" if site.last_success_at else "no success yet"
            )
            marks = [mark for mark in ("blocked", "paused") if getattr(site, mark)]
            self.say(
                ", ".join(
                    [f"{site.seed}  {site.kind}", pages, f"scope {site.scope}", f"depth {site.depth}", success, *marks]
                )
            )
            if site.problem and (site.outages or not site.seed_read):
                self.say(f"    Problem: {site.problem}")
        if not sites.listed().exists():
            self.stderr.write("No site yet. Add one with: crawl dictionary -a seeds=URL", str)
