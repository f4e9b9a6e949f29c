from argparse import ArgumentParser
from typing import Any

from searchsite.corpus.sites import reporting
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.sources.owners.site_file import SiteFile
from searchsite.sources.owners.site_import import import_site
from searchsite.text.inputs.files import opened
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Replace one site's pages with an owner's file, plain or gzipped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *args: Any, **options: Any) -> None:
        with opened(options["file"]) as file:
            checked = SiteFile.check(file, options["file"])
            site = import_site(checked)
        self.say(f"{site.seed} now has {counted(site.urls.filter(refusal='').count(), 'page')}.")
        for notice in reporting.notices(site):
            self.say(notice)
