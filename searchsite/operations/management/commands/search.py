import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search import engine, fields
from searchsite.search.indexing import indexer
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Search, as /api/search does. Put -- before a query that starts with a dash."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("words", nargs="+", help=f"and filters, as NAME:value: {', '.join(fields.filters())}")
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--sort", default="best", help="best, hits, tfidf or newest")
        parser.add_argument("--mode", default="auto", help="auto, or words to leave meaning out")
        parser.add_argument("--limit", type=int, default=10)
        parser.add_argument("--offset", type=int, default=0)
        parser.add_argument("--explain", action="store_true", help="show the parts of each score")

    def handle(self, *args: Any, **options: Any) -> None:
        indexer.catch_up()
        query, offset = " ".join(options["words"]), options["offset"]
        answer = engine.search(
            query, sort=options["sort"], limit=options["limit"], offset=offset, mode=options["mode"], viewer=OPERATOR
        )
        if options["json"]:
            fields = asdict(answer)
            fields["answer"] = fields.pop("quoted")  # as in the API
            self.stdout.write(json.dumps(fields, cls=DjangoJSONEncoder, indent=2))
            return
        if answer.corrected:
            self.say(f"Showing results for: {answer.corrected}")
        if quoted := answer.quoted:
            source = " › ".join(filter(None, [quoted.title, quoted.section]))
            self.say(f"Answer, quoted from {source}:")
            for line in (*quoted.text.splitlines(), quoted.link):
                self.say(f"   {line}")
            self.say()
        for position, result in enumerate(answer.results, offset + 1):
            mark = "[Pinned] " * result.pinned + f"[{result.version}] " * bool(result.version)
            self.say(f"{position}. {mark}{result.title}{' › ' if result.section else ''}{result.section}")
            self.say(f"   {result.link}\n   {result.snippet}")
            if options["explain"]:
                parts = " + ".join(f"{name} {value:.2f}" for name, value in result.parts.items())
                factors = "".join(f" × {name} {value:.2f}" for name, value in result.factors.items() if value != 1)
                self.say(f"   {result.score:.2f} = ({parts}){factors}")
            self.say()
        self.say(counted(answer.total, "result") + ".")
        if answer.excluded:
            self.say(f"Left out: pages with {', '.join(f'“{text}”' for text in answer.excluded)}.")
        if answer.suggestion:
            self.say(f"Did you mean: {answer.suggestion}")
        for result in answer.related:
            self.say(f"Related: {result.title}  {result.link}")
        for word in answer.notably_missing:
            self.say(f"No page has “{word}”. To start an on-demand crawl: orbweave crawl ondemand -a word={word}")
