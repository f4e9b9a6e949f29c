"""The frontier of a crawl that has no database."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from searchsite.corpus.frontier import quotas
from searchsite.corpus.frontier.passes import needs_a_probe, probe_url
from searchsite.corpus.frontier.protocol import Batch, Capacity, Frontier, Lead, Plan, Ticket, Visit
from searchsite.corpus.states import Role, State, Via
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.text.urls import parts_of
from searchsite.text.urls.scope import CHECK_ONLY, TRAPPED

SURVEY = -1  # the level of sitemaps, feeds and the probe
NO_VERDICT = (None, 408, 429, 502, 503, 504)  # statuses that say nothing about the page itself


class MemoryFrontier(Frontier):
    """Finishes each level before it begins the next, so the first way to a page is the shortest."""

    dictionary: Dictionary | None = None

    def __init__(self, plan: Plan, pages: int, keep: Callable[[Visit], None]) -> None:
        self.plans = {0: plan}
        self._seed_problem = f"{plan.rules.seed}: it was not reached"
        self._unanswered = ""  # the first page that failed in a way that may pass
        self._pages = pages
        self._pages_left, self._listings, self._keep = pages, 0, keep
        self._levels: dict[int, deque[Lead]] = defaultdict(deque)
        self._out: dict[str, Lead] = {}
        self._seen: dict[str, str] = {}  # each URL's refusal
        self._suspects: Counter[int] = Counter()
        self._held_back: dict[int, deque[Lead]] = defaultdict(deque)
        self._gave_up = False
        self._survey()
        self._admit([Lead(plan.rules.seed, via=Via.SEED)])

    @property
    def root(self) -> str:
        rules = self.plans[0].rules
        return rules.origin + ("/" if rules.scope == "host" else rules.folder)

    @property
    def problem(self) -> str:
        """Why the crawl is incomplete. An import would remove the pages that it missed."""
        is_cut = not self._pages_left and self.queue_length() > 0
        limit = f"the site has more than the limit of {self._pages:,} pages (-a pages=N)" if is_cut else ""
        return self._seed_problem or self._unanswered or limit

    def refusals(self) -> Counter[str]:
        return Counter(filter(None, self._seen.values()))

    def queue_length(self) -> int:
        return sum(map(len, self._levels.values()))

    def store(self, visits: list[Visit]) -> None:
        for visit in visits:
            self._record(visit, self._out.pop(visit.ticket.url))

    def end_passes(self) -> None:
        """Its one pass ends with the run."""

    def lease(self, room: Capacity) -> Batch:
        levels = [level for level, leads in self._levels.items() if leads and (level == SURVEY or self._pages_left)]
        if self._gave_up or not levels:
            return Batch(finished=not self._out)
        level, tickets = min(levels), []
        waiting = self._levels[level] if all(_level(lead) >= level for lead in self._out.values()) else deque()
        while waiting and room.on_host(host := parts_of(waiting[0].url).host, self.plans[0]) > 0:
            if level != SURVEY and not self._pages_left:
                break
            lead = waiting.popleft()
            self._out[lead.url] = lead
            room.take(host)
            self._pages_left -= level != SURVEY
            tickets.append(
                Ticket(
                    lead.url, role=lead.role, via=lead.via, depth=lead.depth, redirects=lead.redirects, trap=lead.trap
                )
            )
        return Batch(tickets)

    def _survey(self) -> None:
        if self.plans[0].rules.depth:
            self._admit([Lead(self.plans[0].rules.origin + "/sitemap.xml", role=Role.LISTING, depth=1)])

    def _record(self, visit: Visit, lead: Lead) -> None:
        plan, outcome = self.plans[0], visit.outcome
        on_host = parts_of(lead.url).origin == plan.rules.origin
        if visit.host_down and on_host:
            self._seed_problem, self._gave_up = f"{plan.rules.seed}: {outcome.reason}", True
        elif lead.role == Role.PROBE:
            self.plans[0] = replace(plan, error_page=visit.error_page)
        elif lead.url == plan.rules.origin + "/sitemap.xml" and needs_a_probe(plan.rules, outcome.status):
            self._admit([Lead(probe_url(plan.rules.landing or plan.rules.seed), role=Role.PROBE)])
        elif lead.via == Via.SEED and outcome.state == State.REDIRECT:
            self.plans[0] = replace(plan, rules=replace(plan.rules, landing=outcome.target))
            self._survey()
        elif lead.via == Via.SEED and not self._gave_up:
            self._seed_problem = "" if outcome.was_read() else f"{lead.url}: {outcome.reason}"
        if outcome.state == State.FAILED and outcome.status in NO_VERDICT and lead.role != Role.PROBE and on_host:
            self._unanswered = self._unanswered or f"{lead.url}: {outcome.reason}"
        if lead.role == Role.PAGE:
            self._pages_left += not visit.counts_as_a_page
            self._keep(visit)
        if lead.trap and quotas.clears_suspicion(outcome, lead.trap, lambda: lead.parent):
            self._suspects[lead.trap] -= 1
            self._admit_held_back(lead.trap)
        self._admit(quotas.leads_to_follow(visit, lead.redirects))

    def _admit(self, leads: list[Lead]) -> None:
        new = {lead.url: lead for lead in leads if lead.url not in self._seen and lead.refusal not in CHECK_ONLY}
        wanted = {url for url, lead in new.items() if not lead.refusal}
        quotas.refuse_surplus(list(new.values()), self._suspects.__getitem__, lambda: self._listings)
        for lead in new.values():
            self._note(lead)
            if lead.trap and lead.refusal == TRAPPED and lead.url in wanted:
                self._held_back[lead.trap].append(lead)
        for lead in leads:
            if quotas.lifts_refusal(lead, self._seen.get(lead.url, "")):
                self._note(lead)

    def _admit_held_back(self, family: int) -> None:
        while self._held_back[family] and quotas.room_beside(self._suspects[family]):
            lead = self._held_back[family].popleft()
            if self._seen[lead.url]:
                self._note(replace(lead, refusal=""))

    def _note(self, lead: Lead) -> None:
        self._seen[lead.url] = lead.refusal
        if lead.trap and lead.refusal in quotas.COUNTED:
            self._suspects[lead.trap] += 1
        if not lead.refusal:
            self._listings += lead.role == Role.LISTING
            self._levels[_level(lead)].append(lead)


def _level(lead: Lead) -> int:
    return lead.depth if lead.role == Role.PAGE else SURVEY
