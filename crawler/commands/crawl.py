import argparse
import logging
import re
import sys
from typing import Any, cast

from scrapy.commands import crawl

from searchsite.errors import InputError, OrbweaveError
from searchsite.process.command_line import hidden_arguments
from searchsite.startup import ending_on_one_line, freeze_modules


class Command(crawl.Command):
    """Scrapy's own ends with status 0 though every download and every write failed."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        hidden_arguments("crawler", ["crawl", *sys.argv[1:]])  # for `scrapy`, which has taken "crawl" out of them
        with ending_on_one_line():
            for pair in opts.spargs:
                if "=" not in pair:
                    raise InputError(f"-a {pair.rpartition('@')[2][:40]}: an argument is written NAME=VALUE")
            if opts.output:
                raise InputError("-o would add to a file, and an owner's file must be whole: use -O")
        if opts.overwrite_output:
            opts.spargs.append("output=" + re.sub(r":(?:jsonl|jsonlines|jl)$", "", opts.overwrite_output[-1]))
            opts.overwrite_output = None
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        freeze_modules()
        with ending_on_one_line():
            names = self.crawler_process.spider_loader.list()
            if len(args) != 1 or args[0] not in names:
                given = f", not {' '.join(args)!r}" if args else ""
                raise InputError(f"name one spider, of {', '.join(sorted(names))}{given}")
            # Scrapy would make two debug records for each page, only for its handler to drop them.
            logging.getLogger("scrapy").setLevel(self.crawler_process.settings["LOG_LEVEL"])
            crawler = self.crawler_process.create_crawler(args[0])
            parsed = cast(Any, crawler.spidercls).parse_arguments(opts.spargs)
            self.crawler_process.crawl(crawler, parsed=parsed)
            self.crawler_process.start()
            spider = cast(Any, crawler.spider)
            if self.crawler_process.bootstrap_failed or spider is None:
                raise OrbweaveError("the crawl could not start")
            for line in spider.summary:
                print(line)
            if spider.failure:
                raise spider.failure
