import os
import signal
import subprocess
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from searchsite.crawls.worker import Dispatcher, child_environment
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.vectors.encoders import chosen_models

SECONDS_BEFORE_A_RESTART = 5


class Command(OrbweaveCommand):
    help = (
        "Run the crawls that the site asks for, and the passes that fall due. Keep the index and the vectors current."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-recrawl", action="store_true", help="start no pass by schedule")
        parser.add_argument("--index-only", action="store_true", help="run no crawls")
        parser.add_argument("--attached", action="store_true", help="end when standard input does, as under `serve`")

    def handle(self, *args: Any, **options: Any) -> None:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())

        def wait_for_the_parent() -> None:
            os.read(sys.stdin.fileno(), 1)
            stop.set()

        if options["attached"]:
            threading.Thread(target=wait_for_the_parent, daemon=True).start()
        else:
            self.say("The worker is running. Ctrl-C stops it.")
        if chosen_models():
            threading.Thread(target=_keep_an_embedder_running, args=(stop,), daemon=True).start()
        Dispatcher(recrawl=not options["no_recrawl"], crawls=not options["index_only"]).work(stop)


def _keep_an_embedder_running(stop: threading.Event) -> None:
    """It ends when its standard input closes, so it also ends when this process is killed."""
    command = [sys.executable, "-P", "-m", "searchsite", "embed", "--attached"]
    while not stop.is_set():
        with subprocess.Popen(command, env=child_environment(), stdin=subprocess.PIPE) as embedder:
            embedder.wait()
        stop.wait(SECONDS_BEFORE_A_RESTART)
