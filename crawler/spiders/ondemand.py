from typing import Any

from scrapy import signals

from crawler.items import Visit
from crawler.spiders.stored import StoringSpider
from searchsite.corpus.access import takedowns
from searchsite.corpus.frontier.protocol import Frontier
from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import CREDENTIALS
from searchsite.corpus.sites import registry, reporting
from searchsite.corpus.sites.options import CONNECTION, PACE
from searchsite.corpus.states import PUBLIC, SiteKind, State
from searchsite.crawls.lookups.frontier import LookupFrontier
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError, OrbweaveError
from searchsite.text.wording import counted

DEFAULTS = {"pages": 50, "seconds": 30, "beyond": 2}


class OnDemandSpider(StoringSpider):
    """Looks for one word or phrase, most promising link first, a little beyond the sites' depth limits."""

    name = CrawlRun.LOOKUP
    accepted = ("word", "seeds", "run", *DEFAULTS, *PACE, *CONNECTION)
    _ran_out_of_time = _met_a_host_that_is_down = False

    @classmethod
    def parse_arguments(cls, typed: dict[str, str]) -> dict[str, Any]:
        arguments: dict[str, Any] = DEFAULTS | super().parse_arguments(typed)
        if "word" not in arguments and "run" not in arguments:
            raise InputError("the ondemand spider needs a word: -a word=WORD")
        if any("visible" in dict(seed.options) for seed in arguments.get("seeds", ())):
            raise InputError("the ondemand spider stores no option, so it cannot obey `visible`: add those sites first")
        return arguments

    def stored_frontier(self, asked: CrawlRun | None) -> Frontier:
        arguments = self.arguments
        word = asked.word if asked else arguments["word"]
        takedowns.check_query(word)
        seeds = arguments.get("seeds")
        chosen = list(registry.open_to_lookups()) if seeds is None else registry.for_one_lookup(seeds)
        if asked and (visible := set(asked.sites.values_list("id", flat=True))):
            chosen = [site for site in chosen if site.id in visible]
        elif asked:  # a visitor asked before any site was restricted
            chosen = [site for site in chosen if site.visible == PUBLIC]
        if not chosen and not registry.listed().exists():
            raise InputError("there is no site to look on yet: name one with -a seeds=URL")
        overrides = {name: arguments[name] for name in (*PACE, *CONNECTION) if name in arguments}
        if logins := [seed.auth for seed in arguments.get("seeds", ()) if seed.auth]:
            overrides["auth"] = logins[0]
        if secrets := [name for name in CREDENTIALS if overrides.get(name)]:
            if len(chosen) > 1:
                raise InputError(f"{secrets[0]} would go to {len(chosen)} sites: name one with -a seeds=URL")
            chosen = list(map(registry.make_private_by_default, chosen))
            for notice in filter(None, map(reporting.privacy_notice, chosen)):
                self.say(notice)
        self._site_ids = [site.id for site in chosen]
        run_id = self.begin_run(self._site_ids, word)
        self._lookup = LookupFrontier(
            run_id, self._site_ids, overrides, word=word, pages=arguments["pages"], beyond=arguments["beyond"]
        )
        return self._lookup

    def on_open(self) -> None:
        self.loop.call_later(self.arguments["seconds"], self._time_is_up)
        self.crawler.signals.connect(self._note_visit, signals.item_scraped)

    def _note_visit(self, item: Visit) -> None:
        self._met_a_host_that_is_down |= item.host_down

    def _time_is_up(self) -> None:
        self._ran_out_of_time = True
        self.feeder.stop()

    def counters(self) -> dict[str, float]:
        if not self.has_started or self._reached_no_site():
            return {"fetched": 0, "hosts": 0}
        return super().counters() | {"found": self._lookup.hits}

    def _reached_no_site(self) -> bool:
        """No page answered, and not for want of pages to ask for."""
        score = self.feeder.score
        has_tried = score.fetched > 0 or self._met_a_host_that_is_down or self._ran_out_of_time
        return has_tried and score.fetched == score.states[State.FAILED]

    def report(self) -> None:
        self.was_interrupted &= not self._ran_out_of_time
        score, lookup = self.feeder.score, self._lookup
        found = f"found {lookup.word!r} on {lookup.hits}" if lookup.hits else f"did not find {lookup.word!r}"
        looked_at = f"{counted(score.fetched, 'page')} on {counted(len(score.hosts), 'site')}"
        self.summary = [f"Looked at {looked_at}, and {found}."]
        named = list(Site.objects.filter(id__among=self._site_ids, kind=SiteKind.LOOKUP))
        unread = [site for site in named if not site.status.seed_read]
        for site in unread:
            registry.remove(site)
        if unread and len(unread) == len(self._site_ids) and not self.was_interrupted:
            raise OrbweaveError(f"no seed could be read: {unread[0].status.problem or unread[0].seed}")
        if self._reached_no_site() and not self.was_interrupted:
            raise OrbweaveError(f"no site could be reached to look for {lookup.word!r}")
