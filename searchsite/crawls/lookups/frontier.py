"""The frontier of an on-demand crawl: the known sites' unvisited links and stale pages, best lead first."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db.locking import allows_many_writers, retried_on_conflict
from searchsite.corpus.frontier import admission, passes
from searchsite.corpus.frontier.database import StoredFrontier
from searchsite.corpus.frontier.leases import leasing
from searchsite.corpus.frontier.protocol import Batch, Capacity, Lead, Ticket, Visit
from searchsite.corpus.models import Link, Site, SiteUrl
from searchsite.corpus.states import VISIBLE_LINKS, Role, State, Via
from searchsite.corpus.viewers import OPERATOR
from searchsite.corpus.wordlists import dictionary
from searchsite.corpus.writing import content, links
from searchsite.crawls import runs
from searchsite.crawls.lookups.link_scorer import LinkMeaning, LinkScorer, idfs_in
from searchsite.crawls.models import CrawlRun
from searchsite.search.backends.interface import IndexUnavailableError, Reader
from searchsite.search.backends.queries import any_of
from searchsite.search.indexing.opening import with_index
from searchsite.search.query.units import units_of
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import OWNED, RESTRICTED, TOO_DEEP

ENOUGH_HITS = 5
AT_ONCE = 4  # on one host: each answer may change what is best next
CANDIDATES = 3000
PARENTS = 50
LINKS_READ = 30_000
LISTINGS_A_SITE = 10
SECONDS_FOR_LISTINGS = 5
SECONDS_BETWEEN_GATHERINGS = 0.5
STRONG = 2.0  # a lead that need not wait for the sitemaps
INHERITED = 0.3
DATED_ENTRY = 0.2
# Without any link score: the front page, which shows what is new; then what was never fetched; then stale pages.
FRONT_PAGE, UNVISITED, STALE, FRESH, A_LEVEL = 0.3, 0.0, -0.5, -1.0, -0.02


class Candidate(NamedTuple):
    prior: float
    site_id: int
    address: str
    is_new: bool


class LookupFrontier(StoredFrontier):
    on_demand = True

    def __init__(
        self,
        run_id: int,
        site_ids: Collection[int],
        overrides: Mapping[str, Any],
        *,
        word: str,
        pages: int,
        beyond: int,
    ) -> None:
        super().__init__(run_id, site_ids, overrides)
        self.word, self.hits = word, 0
        self._pages_left, self._beyond = pages, beyond
        self._started_at, self._listings_until = timezone.now(), time.monotonic() + SECONDS_FOR_LISTINGS
        idfs, self._first_parents = _hints_from_the_index(word)
        self._scorer, self._meaning = LinkScorer(word, idfs), LinkMeaning(word)
        self._candidates: dict[int, Candidate] = {}  # by URL id, as are the next three
        self._link_scores: dict[int, float] = {}
        self._taken: set[int] = set()
        self._edited: set[int] = set()  # since they were stored, says a sitemap or a feed
        self._listings: Counter[int] = Counter()  # taken, by site
        self._new_pages_left: dict[int, int] = {}
        self._down: set[str] = set()
        self._named_though_stopped: set[int] = set()
        self._gather_again_at: float | None = None

    def lease(self, room: Capacity) -> Batch:
        if self._meaning.is_on and self._pages_left > 0 and self.hits < ENOUGH_HITS:
            if not self._new_pages_left:  # the very first choice needs the links' texts too
                super().lease(Capacity(0, room.waiting))
            new = (url_id for url_id, candidate in self._candidates.items() if candidate.is_new)
            self._meaning.compare(sorted(new, key=self._score, reverse=True))
        return super().lease(room)

    def store(self, visits: list[Visit]) -> None:
        super().store(visits)
        if allows_many_writers():
            self._backlog_worker.elect_and_log()  # a visitor is waiting for these pages

    @retried_on_conflict
    def _next_batch(self, room: Capacity) -> Batch:
        with self._transaction(self.site_ids) as (_, sites):
            return self._choose(sites, room)

    def _choose(self, sites: list[Site], room: Capacity) -> Batch:
        if not self._new_pages_left:
            self._begin(sites)
        by_id = {site.id: site for site in sites if not site.paused or site.id in self._named_though_stopped}
        if self.hits >= ENOUGH_HITS or room.total <= 0:
            return Batch(finished=self.hits >= ENOUGH_HITS)
        tickets = self._lease_listings(by_id)
        reading_listings = tickets or self._held().filter(lease=self.run_id, role=Role.LISTING).exists()
        least = STRONG if reading_listings and time.monotonic() < self._listings_until else -float("inf")
        tickets += self._lease_best(by_id, room, least)
        return Batch(tickets, finished=not tickets and not reading_listings and not self._awaits_links())

    def _awaits_links(self) -> bool:
        """A site has few known links until its first pass has ended, and that pass is fetching them."""
        if self._gather_again_at is None or self.hits or self._pages_left <= 0:
            return False
        if time.monotonic() >= self._gather_again_at:
            self._gather()
        return True

    def _begin(self, sites: list[Site]) -> None:
        for site in sites:
            sitemap = Lead(passes.usual_sitemap(site), role=Role.LISTING, depth=1)
            if self.plans[site.id].rules.refusal(site.seed) not in (OWNED, RESTRICTED):
                admission.admit(site, self.plans[site.id], [Lead(site.seed, via=Via.SEED), sitemap])
            self._new_pages_left[site.id] = config().lookup_pages_per_site - site.urls.filter(on_demand=True).count()
        self._named_though_stopped = {site.id for site in sites if site.paused}
        self._gather()
        self._follow(self._first_parents)

    def _gather(self) -> None:
        is_new = Q(sites__status__pass_number=0) | Q(sites__status__pass_number=1, sites__status__pass_open=True)
        first_passes = runs.active_passes().filter(is_new, sites__in=self.site_ids, state=CrawlRun.State.RUNNING)
        self._gather_again_at = time.monotonic() + SECONDS_BETWEEN_GATHERINGS if first_passes.exists() else None
        pages = self._pages()
        self._consider(pages.filter(pass_number__isnull=True).order_by("depth", "id")[:CANDIDATES])
        self._consider(pages.filter(pass_number__isnull=False).order_by("depth", "due_at")[: CANDIDATES // 10])
        self._consider(pages.filter(due_at__lte=self._started_at).order_by("due_at")[: CANDIDATES // 10])
        if needles := self._scorer.needles:
            self._consider(pages.filter(reduce(or_, (Q(url__address__icontains=n) for n in needles)))[:CANDIDATES])
        inbound = Link.objects.filter(target__among=self._candidates, kind__in=VISIBLE_LINKS)
        for target, mentions in inbound.values_list("target_id", "mentions")[:LINKS_READ]:
            texts = content.texts_of_mentions(mentions)
            self._note(target, max(map(self._scorer.of_link_text, texts), default=0), texts)

    def _held(self) -> QuerySet[SiteUrl]:
        within_reach = Q(refusal="") | Q(refusal=TOO_DEEP, depth__lte=F("site__depth") + self._beyond)
        return SiteUrl.objects.filter(within_reach, site__among=self.site_ids)

    def _pages(self) -> QuerySet[SiteUrl]:
        """Not what a pass that is under way has just fetched, nor what this run has."""
        just_fetched = Q(site__status__pass_open=True, pass_number=F("site__status__pass_number"))
        return self._held().filter(role=Role.PAGE).exclude(just_fetched).exclude(url__fetched_at__gte=self._started_at)

    def _consider(self, site_urls: QuerySet[SiteUrl]) -> None:
        for url_id, site_id, address, via, depth, visited, due_at, state in site_urls.values_list(
            "url_id", "site_id", "url__address", "via", "depth", "pass_number", "due_at", "url__state"
        ):
            is_new = visited is None
            if url_id in self._taken or (not is_new and state in (State.BLOCKED, State.REDIRECT) and via != Via.SEED):
                continue
            age = STALE if due_at and due_at <= self._started_at else FRESH
            prior = FRONT_PAGE if via == Via.SEED else UNVISITED if is_new else age
            self._candidates[url_id] = Candidate(prior + A_LEVEL * depth, site_id, address, is_new)

    def _note(self, url_id: int, link_score: float, texts: Iterable[str]) -> None:
        self._meaning.note(url_id, texts)
        self._link_scores[url_id] = max(link_score, self._link_scores.get(url_id, 0))

    def _learn(self, visits: list[Visit]) -> None:
        for visit in visits:
            document = visit.outcome.document
            self._pages_left += visit.ticket.role == Role.PAGE and not visit.counts_as_a_page
            if visit.host_down:
                self._down.add(parts_of(visit.ticket.url).host)
            if document and visit.outcome.state == State.INDEXED and self._scorer.is_on(document):
                self.hits += 1
                if self.hits == 1:
                    dictionary.add_words([self.word])
            if visit.was_listing:
                self._learn_from_listing({stable_id(lead.url): lead for lead in visit.leads})
        self._follow([stable_id(visit.ticket.url) for visit in visits if visit.outcome.edges()])

    def _learn_from_listing(self, entries: dict[int, Lead]) -> None:
        listed = self._pages().filter(url__among=entries)
        edited = {
            url_id
            for url_id, fetched_at in listed.exclude(pass_number=None).values_list("url_id", "url__fetched_at")
            if fetched_at and (entries[url_id].modified or fetched_at) > fetched_at
        }
        self._edited |= edited
        self._consider(listed.filter(Q(pass_number=None) | Q(url__among=edited)))
        for url_id in entries.keys() & self._candidates.keys():
            entry = entries[url_id]
            self._note(url_id, self._scorer.of_link_text(entry.text) + DATED_ENTRY * bool(entry.modified), [entry.text])

    def _follow(self, parent_ids: list[int]) -> None:
        """Score the links of these stored pages."""
        if not parent_ids:
            return
        documents = dict(content.documents_of(parent_ids))
        targets = set()
        for parent_id, edges in links.edges_of(parent_ids).items():
            parent = documents.get(parent_id)
            inherited = self._link_score(parent_id) * (INHERITED if parent else 1)
            inherited += self._scorer.of_parent(parent) if parent else 0
            for url, (_, mentions) in edges.items():
                own = (
                    self._scorer.of_link_text(text) + (self._scorer.of_place(parent, block) if parent else 0)
                    for _, text, block in mentions
                )
                targets.add(url_id := stable_id(url))
                self._note(url_id, inherited + max(own, default=0), (mention.text for mention in mentions))
        self._consider(self._pages().filter(url__among=targets, pass_number=None))

    def _link_score(self, url_id: int) -> float:
        return self._link_scores.get(url_id, 0) + self._meaning.score(url_id)

    def _score(self, url_id: int) -> float:
        candidate = self._candidates[url_id]
        link_score = self._link_score(url_id) + self._scorer.of_url(candidate.address)
        if url_id in self._edited:
            return max(candidate.prior, UNVISITED) + link_score
        # A page that is stored and lacks the word is a poor lead, however good its links look.
        return candidate.prior + (link_score if candidate.is_new else min(link_score / 20, -STALE / 2))

    def _lease_listings(self, sites: dict[int, Site]) -> list[Ticket]:
        tickets = []
        unread = self._held().filter(role=Role.LISTING, lease=None).exclude(url__among=self._taken)
        unread = unread.order_by("priority", F("pass_number").asc(nulls_first=True), "due_at")
        for site_url in unread.select_related("url"):
            if site_url.site_id in sites and self._listings[site_url.site_id] < LISTINGS_A_SITE:
                self._listings[site_url.site_id] += 1
                tickets += self._lease(sites[site_url.site_id], site_url)
        return tickets

    def _lease_best(self, sites: dict[int, Site], room: Capacity, least: float) -> list[Ticket]:
        tickets = []
        scores = {url_id: self._score(url_id) for url_id in self._candidates} if self._pages_left > 0 else {}
        for url_id in sorted(scores, key=lambda each: (-scores[each], self._candidates[each].address)):
            _, site_id, address, is_new = self._candidates[url_id]
            host = parts_of(address).host
            if self._pages_left <= 0 or scores[url_id] < least:
                break
            if room.waiting[host] >= AT_ONCE:
                if host not in room.slow:  # leave the budget to this better lead
                    least = max(least, scores[url_id] - 0.1)
                continue
            del self._candidates[url_id]
            if site_id not in sites or host in self._down or (is_new and self._new_pages_left[site_id] <= 0):
                continue
            site_url = self._pages().filter(site=site_id, url=url_id, lease=None).select_related("url").first()
            if site_url and (leased := self._lease(sites[site_id], site_url)):
                tickets += leased
                room.take(host)
                self._pages_left -= 1
                self._new_pages_left[site_id] -= is_new
        return tickets

    def _lease(self, site: Site, site_url: SiteUrl) -> list[Ticket]:
        self._taken.add(site_url.url_id)
        if self.plans[site.id].rules.is_closed(site_url.url.address):  # restricted since the site's last pass
            return []
        to_fetch, _ = leasing.split_by_need_to_fetch(site, [site_url], since=self._started_at)
        return leasing.lease(self.run_id, site, to_fetch)


def _hints_from_the_index(word: str) -> tuple[dict[str, float], list[int]]:
    """They only improve the order, so the crawl goes on without them."""
    try:
        return with_index(lambda reader: (idfs_in(word, reader), _matching(word, reader)), OPERATOR)
    except IndexUnavailableError:
        return {}, []


def _matching(word: str, reader: Reader) -> list[int]:
    """The stored pages that have most of the phrase."""
    return list(reader.scores(any_of(unit.anywhere() for unit in units_of(word, reader)), PARENTS))
