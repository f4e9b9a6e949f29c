"""The `orbweave` command: `scrapy crawl` and manage.py in one, from any folder."""

import os
import sys

from searchsite.process.command_line import hidden_arguments


def main() -> None:
    arguments = hidden_arguments("crawler", sys.argv[1:])
    if arguments[:1] == ["crawl"] and "--version" not in arguments:
        from scrapy.cmdline import execute

        os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
        execute(["orbweave", *arguments])
    else:
        from searchsite.cli import main as manage

        if arguments in ([], ["help"], ["-h"], ["--help"]):
            print("To crawl: orbweave crawl dictionary|ondemand|news|site [-a NAME=VALUE ...]")
        manage(["orbweave", *arguments])
