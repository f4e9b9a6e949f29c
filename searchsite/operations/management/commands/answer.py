import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from searchsite.config import config
from searchsite.corpus.viewers import OPERATOR
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer
from searchsite.search.written_answers.writing import WrittenAnswer, as_text


class Command(OrbweaveCommand):
    help = "Have the language model of ORBWEAVE_LLM answer a question, as /api/answer does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("words", nargs="+")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        if not config().llm:
            raise InputError("set ORBWEAVE_LLM to an OpenAI-compatible server, such as http://localhost:11434/v1")
        indexer.catch_up()
        answer = WrittenAnswer(" ".join(options["words"]), OPERATOR)
        if options["json"]:
            list(answer.write())
            whole = {"text": answer.text, "sources": list(map(asdict, answer.sources))}
            self.stdout.write(json.dumps(whole, cls=DjangoJSONEncoder, indent=2))
            return
        try:
            for piece in answer.write():  # it has no control characters
                self.stdout.write(as_text(piece), ending="")
                self.stdout.flush()
        finally:
            if answer.text:
                self.say("\n" * bool(answer.sources))
            for number, source in enumerate(answer.sources, 1):
                self.say(f"[{number}] {source.title}  {source.link}")
