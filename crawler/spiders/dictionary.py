import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from django.db.models import Count

from crawler.extensions.progress import summary_of
from crawler.spiders.stored import StoringSpider
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.protocol import Frontier
from searchsite.corpus.models import Holding, Site
from searchsite.corpus.models.sites import with_results
from searchsite.corpus.sites import registry, reporting, source_types
from searchsite.corpus.sites.options import CONNECTION, PACE, PARSERS, READING, RULES, SOURCE
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import SiteKind
from searchsite.corpus.wordlists import dictionary
from searchsite.crawls import reports
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError, OrbweaveError
from searchsite.search import refresh

if TYPE_CHECKING:
    from crawler.runtime.source_passes import SourcePasses

FOR_ONE_RUN = (*PACE, "pages", "check_external", "topic")  # when no seeds are given


class DictionarySpider(StoringSpider):
    """One pass over the sites, breadth-first; or, with `continuous`, one after another as their pages fall due."""

    name = "dictionary"
    accepted: ClassVar[tuple[str, ...]] = (
        "seeds", "words", "pages", "continuous", "check_external", "run", *RULES, *PACE, *CONNECTION, *READING,
        *SOURCE, *source_types.OPTIONS,
    )  # fmt: skip
    kind = SiteKind.GENERAL
    _sources: "SourcePasses | None" = None

    def known_sites(self) -> list[Site]:
        return list(registry.scheduled())

    def stored_frontier(self, asked: CrawlRun | None) -> Frontier:
        options = {name: value for name, value in self.arguments.items() if name in PARSERS}
        overrides: dict[str, Any] = {}
        if asked:
            chosen = list(asked.sites.all())
        elif "seeds" in self.arguments:
            chosen = registry.remember(self.arguments["seeds"], self.kind, options, self.say)
        else:
            overrides = {name: options.pop(name) for name in FOR_ONE_RUN if name in options}
            chosen = self._known_sites_with(options)
        if "words" in self.arguments:
            dictionary.load_list(self.arguments["words"])
        self._site_ids = [site.id for site in chosen]
        self._source_ids = [site.id for site in chosen if site.kind == SiteKind.SOURCE]
        continuous = self.arguments.get("continuous", False)
        new_frontier = self._frontier_class(overrides)
        run_id = self.begin_run(self._site_ids)
        frontier = new_frontier(run_id, self._site_ids, overrides, continuous=continuous, refresh=refresh.refresh_all)
        if not (asked and asked.joins_id):
            frontier.begin(full=asked.full if asked else True)
        return frontier

    def on_open(self) -> None:
        if self._source_ids and self.run:
            from crawler.runtime.source_passes import SourcePasses

            self._sources = SourcePasses(self.run.row.id, self._source_ids, self.feeder.score)
            self._sources.start(continuous=self.arguments.get("continuous", False))
            self._sources.done.add_done_callback(self._sources_ended)

    def _sources_ended(self, done: Future[None]) -> None:
        if error := done.exception():
            self.loop.call_soon_threadsafe(self.fail, error)

    async def other_work(self) -> None:
        if self._sources:
            await asyncio.wait([asyncio.wrap_future(self._sources.done)])

    def finish(self) -> None:
        if self._sources:
            self._sources.stop()
        super().finish()

    def _frontier_class(self, overrides: dict[str, Any]) -> Callable[..., PassFrontier]:
        """A run with a budget of its own shares no queue, whose tickets were leased within other budgets."""
        if not self.settings.get("REDIS_URL") or "pages" in overrides:
            return PassFrontier
        from crawler.cluster.frontier import SharedFrontier
        from crawler.cluster.queue import TicketQueue

        return partial(SharedFrontier, queue=TicketQueue(self.settings["REDIS_URL"], self))

    def _known_sites_with(self, options: dict[str, Any]) -> list[Site]:
        known = self.known_sites()
        if not known:
            raise InputError(f"there is no site for the {self.name} spider yet: name one with -a seeds=URL")
        if options and len(known) > 1:
            raise InputError(f"{', '.join(options)} would change all {len(known)} sites: name them with -a seeds=URL")
        if not options:
            return known
        return registry.remember([Seed(known[0].seed)], None, {"paused": known[0].paused, **options}, self.say)

    def report(self) -> None:
        crawled = list(registry.listed().filter(id__among=self._site_ids))
        self.summary = summary_of(self.feeder.score, reports.states_by_reason(self._site_ids))
        lists = (self.arguments[name] for name in ("words", "seeds") if name in self.arguments)
        self.summary += (each.summary for each in lists if each.summary)
        self.summary += (
            f"{site.seed} has reached its limit of {site.status.fetched:,} pages a pass."
            for site in crawled
            if not site.is_a_source and site.status.fetched >= self.arguments.get("pages", site.pages)
        )
        if self.was_interrupted:
            self.summary.append("Stopped. The next run goes on from here.")
            return
        down = [site for site in crawled if site.status.outages]
        if down and len(down) == len(crawled):
            self.summary += (site.status.problem for site in down[1:10])
            raise OrbweaveError(f"no seed could be read: {down[0].status.problem}")
        with_pages = with_results(self._site_ids)
        if empty := [site.seed for site in crawled if not site.status.outages and site.id not in with_pages]:
            self.summary[0] += f" Nothing is indexed from {empty[0] if len(empty) == 1 else f'{len(empty):,} sites'}."
        troubled = [site for site in crawled if site.status.current_problem]
        self.summary += (f"Problem: {site.status.current_problem}" for site in troubled[:20])
        self.summary += islice(filter(None, map(reporting.noindex_notice, crawled)), 20)
        left_out = Holding.objects.filter(site__among=self._site_ids, left_out=True)
        self.summary += (
            f"The rules of {seed} now leave out {pages:,} pages, which are hidden. `sites confirm {seed}` deletes them."
            for seed, pages in left_out.values_list("site__seed").annotate(Count("id"))[:20]
        )


class NewsSpider(DictionarySpider):
    """A focused crawl. A site of this kind has its likeliest articles fetched first, and only articles indexed."""

    name = "news"
    accepted = (*DictionarySpider.accepted, "topic")
    kind = SiteKind.NEWS

    def known_sites(self) -> list[Site]:
        return [site for site in super().known_sites() if site.kind == SiteKind.NEWS]
