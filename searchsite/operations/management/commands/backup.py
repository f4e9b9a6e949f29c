from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from searchsite.operations.backups import back_up
from searchsite.operations.management.base import OrbweaveCommand


class Command(OrbweaveCommand):
    help = "Write the whole installation to one file, while it runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        back_up(options["file"])
        self.say(f"Wrote {options['file']} ({options['file'].stat().st_size / 2**20:,.1f} MB).")
