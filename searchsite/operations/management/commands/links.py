import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from typing import Any

from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.diagnosis.link_check import BROKEN, STATES, LinkRow, as_csv, as_json, check_links
from searchsite.operations.management.base import OrbweaveCommand

PAGES_SHOWN = 3


class Command(OrbweaveCommand):
    help = "List every link as active, broken or unchecked. Exits with 1 if any of those listed is broken."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
        parser.add_argument("--site", help="only the links on this site's pages")
        parser.add_argument("--state", choices=STATES, default="")

    def handle(self, *args: Any, **options: Any) -> None:
        site = registry.find(options["site"]) if options["site"] else None
        states: Counter[str] = Counter()

        def links() -> Iterator[LinkRow]:
            for link in check_links(site, options["state"], OPERATOR):
                states[link.state] += 1
                yield link

        if options["format"] == "table":
            for link in links():
                self._show(link)
            self.say(", ".join(f"{states[state]:,} {state}" for state in STATES) + ".")
        else:
            for text in (as_csv if options["format"] == "csv" else as_json)(links()):
                self.stdout.write(text, ending="")
        if states[BROKEN]:
            sys.exit(1)

    def _show(self, link: LinkRow) -> None:
        text = f"  “{link.text}”" if link.text else ""
        self.say(
            f"{link.state:<9}  {link.status or '':>3}  {link.url}{text}{f'  ({link.reason})' if link.reason else ''}"
        )
        shown = link.found_on[: PAGES_SHOWN if link.state == BROKEN else 1]
        more = f" and {len(link.found_on) - len(shown):,} more" if len(link.found_on) > len(shown) else ""
        self.say(f"{'':16}on {', '.join(shown)}{more}")
