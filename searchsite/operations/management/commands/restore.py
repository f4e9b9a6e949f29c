from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from searchsite.corpus.sites import registry
from searchsite.crawls import reports
from searchsite.operations.backups import restore
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Replace the whole installation with a backup. What it held is backed up first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        if kept := restore(options["file"]):
            self.say(f"What was here before is in {kept}")
        pages, _ = reports.size()
        self.say(f"Restored {counted(registry.listed().count(), 'site')} and {counted(pages, 'page')}.")
