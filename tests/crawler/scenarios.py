"""Tests that share their crawl processes, since starting one costs more than most sites take to crawl.

A scenario builds a site of its own, and writes `yield site.crawl()` wherever it wants that crawled. A module's
scenarios advance in step: one process makes all their first crawls, one all their second, and so on.
"""

import inspect
import shutil
from contextlib import ExitStack

import pytest
from django.db import connections

from searchsite.corpus.models import Site
from searchsite.corpus.sites import options, registry, seeds
from tests.support.installation import Installation
from tests.support.web_server import Answer, WebSite


class CrawledSite(WebSite):
    """A site that knows how it stands in an installation. It is asked by path."""

    def __init__(self, orbweave, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.orbweave = orbweave

    def crawl(self, path="/", **typed):
        """Stores the site with these `-a` options, and returns its seed. Earlier requests are forgotten."""
        self.asked.clear()
        typed = {"delay": 0, "visible": "public"} | typed  # since it is asked as a stranger
        parsed = {name: options.PARSERS[name](str(text)) for name, text in typed.items()}
        return [each.seed for each in registry.remember([seeds.parse_seed(self.url(path))], None, parsed)]

    def found(self, word):
        return sorted(self.orbweave.search(f"+{word} site:{self.url()}", limit=50))

    def standing(self, path):
        return self.orbweave.page(self.url(path))

    def state(self, path):
        return self.standing(path)["state"]

    def reason(self, path):
        return self.standing(path)["reason"]

    def way(self, path):
        """Its depth, and its parent's path."""
        page = self.standing(path)
        return page["depth"], page["parent"] and page["parent"].removeprefix(self.origin)

    def row(self, path="/"):
        return Site.objects.get(seed=self.url(path))


def scenario(steps):
    """`steps` may take `site`, `new_site` and `orbweave`."""

    def test(scenario_failures):
        if failure := scenario_failures[steps]:
            raise failure

    test.steps = steps
    return pytest.mark.xdist_group(steps.__module__)(test)  # or each of pytest's workers would play them all


@pytest.fixture(scope="module")
def scenario_failures(request, tmp_path_factory, migrated_sqlite):
    """Plays the module's selected scenarios, and holds what each one raised."""
    tests = [item.function for item in request.session.items if getattr(item, "module", None) is request.module]
    orbweave = Installation(tmp_path_factory.mktemp("orbweave"))
    orbweave.home.mkdir()
    shutil.copy(migrated_sqlite, orbweave.home)
    with ExitStack() as cleanup:
        cleanup.callback(connections.close_all)
        cleanup.callback(orbweave.activate().close)

        def new_site(*arguments, **keywords):
            site = CrawledSite(orbweave, *arguments, **keywords)
            cleanup.callback(site.close)
            return site

        def start(steps):
            offered = {"site": new_site(), "new_site": new_site, "orbweave": orbweave}
            return steps(**{name: offered[name] for name in inspect.signature(steps).parameters})

        return _play({test.steps: start(test.steps) for test in tests if hasattr(test, "steps")}, orbweave)


def _play(playing, orbweave):
    failures = {}
    while True:
        wanted = []
        for steps, progress in playing.items():
            try:
                wanted += () if steps in failures else next(progress)
            except StopIteration:
                failures[steps] = None
            except (Exception, pytest.skip.Exception) as failure:
                failures[steps] = failure
        if not wanted:
            return failures
        ended = orbweave.start_crawl(seeds=",".join(wanted), delay=None).ended()
        assert ended.status == 0 or "no seed could be read" in ended.last_line, ended
        assert "WARNING" not in ended.err, ended.err


def sitemap(*urls, tag="url", lastmod=None):
    root = "urlset" if tag == "url" else "sitemapindex"
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    entries = "".join(f"<{tag}><loc>{url}</loc>{date}</{tag}>" for url in urls)
    xml = f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    return Answer(xml, type="application/xml")


def in_turn(*answers):
    """Gives each answer once, and then the last for ever."""
    left = list(answers)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]
