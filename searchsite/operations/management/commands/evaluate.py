import json
from argparse import ArgumentParser
from typing import Any

from searchsite.config import config, with_weights
from searchsite.operations.evaluation import evaluate, not_indexed, read_cases
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer
from searchsite.text.wording import counted

ABSENT_SHOWN = 5


class Command(OrbweaveCommand):
    help = "Score the ranking on a file of queries, each with a tab and the URLs that answer it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--weights", default="", help="changes to try, as title=4,link_text=1")
        parser.add_argument("--sort", default="best")
        parser.add_argument("--mode", default="auto", help="auto, or words to leave meaning out")
        parser.add_argument("--misses", action="store_true", help="list the queries whose first result is wrong")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        weights = with_weights(config().search_weights, options["weights"], "--weights")
        cases = read_cases(options["file"])
        indexer.catch_up()
        scores = evaluate(cases, weights, options["sort"], options["mode"])
        misses = [case for case in cases if case.position != 1] if options["misses"] else []
        absent = not_indexed(cases)
        if options["json"]:
            listed = [{"query": case.query, "position": case.position, "expected": case.expected} for case in misses]
            answer = {"queries": len(cases), **scores, "not_indexed": absent}
            self.stdout.write(json.dumps(answer | ({"misses": listed} if options["misses"] else {})))
            return
        for case in misses:
            self.say(f"{case.position or '-':>3}  {case.query}  →  {' '.join(case.expected)}")
        if absent:
            more = f" and {len(absent) - ABSENT_SHOWN:,} more" if len(absent) > ABSENT_SHOWN else ""
            self.stderr.write(f"Not in the index, so never found: {' '.join(absent[:ABSENT_SHOWN])}{more}")
        figures = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        self.say(f"{counted(len(cases), 'query', 'queries')}: {figures}")
