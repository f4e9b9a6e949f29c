from argparse import ArgumentParser
from typing import Any

from searchsite.config import config
from searchsite.corpus.viewers import OPERATOR
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.operations.query_report import USUAL_DAYS, Report
from searchsite.search.models import Audience


class Command(OrbweaveCommand):
    help = "Print what people search for, and the pages that they choose, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--days", type=int, default=min(USUAL_DAYS, config().query_log_days))
        parser.add_argument("--by", choices=Audience.values, default="", help="only their searches")

    def handle(self, *args: Any, **options: Any) -> None:
        if not config().query_log:
            raise InputError("searches are not counted, because ORBWEAVE_QUERY_LOG is off")
        if not 1 <= options["days"] <= (kept := config().query_log_days):
            raise InputError(f"--days must be from 1 to {kept}, which is how long the counts are kept")
        for line in Report(options["days"], OPERATOR, options["by"]).as_csv():
            self.stdout.write(line, ending="")
