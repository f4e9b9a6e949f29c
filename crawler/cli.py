"""The `orbweave` command: `scrapy crawl` and manage.py in one, from any folder."""

import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["crawl"] and "--version" not in sys.argv:
        from scrapy.cmdline import execute

        os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
        execute(["orbweave", *sys.argv[1:]])
    else:
        from searchsite.cli import main as manage

        if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
            print("To crawl: orbweave crawl dictionary|ondemand|news|site [-a NAME=VALUE ...]")
        manage(["orbweave", *sys.argv[1:]])
