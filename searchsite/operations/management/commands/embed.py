import os
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.answers import cross_encoder
from searchsite.search.vectors import background
from searchsite.search.vectors.encoders import NoModelError, chosen_models
from searchsite.search.vectors.progress import progress
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Make the vectors that are missing, for search by meaning. `serve` and `worker` do so in the background."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--attached",
            action="store_true",
            help="keep on at low priority until standard input ends, as under `worker`",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not chosen_models():
            self.say("Search by meaning is off (ORBWEAVE_EMBEDDINGS=off), so there is nothing to embed.")
        elif options["attached"]:
            threading.Thread(target=_end_with_the_parent, daemon=True).start()
            threading.Thread(target=cross_encoder.keep_preparing, daemon=True).start()
            background.keep_embedding()
        else:
            self._embed()
            try:
                cross_encoder.prepare()
            except NoModelError as error:
                self.stderr.write(str(error))

    def _embed(self) -> None:
        from searchsite.search.vectors.embedding import embedders

        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        for embedder in embedders():
            with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
                task = bar.add_task("Embedding", total=embedder.waiting().count())
                for pages in embedder.embed():
                    bar.advance(task, pages)
            embedder.remove_unused()
        done = progress()
        languages = f", for the languages: {', '.join(done.languages)}" if done.languages else ""
        self.say(f"{counted(done.embedded, 'page has its', 'pages have their')} vectors from {done.model}{languages}.")


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # at once: what is not committed is made again
