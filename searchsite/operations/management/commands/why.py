import json
import shlex
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.diagnosis.why import apply_fix, explain
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer


class Command(OrbweaveCommand):
    help = "Say why a page is, or is not, in the results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url")
        parser.add_argument("words", nargs="*", help="a query that should find it")
        parser.add_argument("--query", default="", help="the same")
        parser.add_argument("--json", action="store_true", help="answer as /api/page does")
        parser.add_argument("--fix", action="store_true", help="make the change that is offered")

    def handle(self, *args: Any, **options: Any) -> None:
        if query := options["query"] or " ".join(options["words"]):
            indexer.catch_up()
        explanation = explain(options["url"], query, OPERATOR)
        page = explanation.page
        if options["json"]:
            if options["fix"]:
                apply_fix(options["url"], OPERATOR)
            self.stdout.write(json.dumps(asdict(page), indent=2))
            return
        self.say(f"{page.url}\n{page.state}{': ' if page.reason else ''}{page.reason}\n")
        for stage, text, passed in explanation.steps:
            self.say(f"{'ok' if passed else 'NO'}  {stage:<10} {text}")
        if explanation.see_also:
            self.say(f"\nSee also: why {shlex.quote(explanation.see_also)}")
        if len(explanation.way) > 1:
            self.say("\nThe way from the seed:\n  " + "\n  ".join(explanation.way))
        if options["fix"]:
            self.say(f"\n{apply_fix(options['url'], OPERATOR)} The crawl runs under `serve` or `worker`.")
        elif explanation.fix:
            self.say(f"\nFix: {explanation.fix.label}. Add --fix to do it.")
