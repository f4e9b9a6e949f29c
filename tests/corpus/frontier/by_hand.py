"""Passes over a site whose answers are made up on the spot, with no server and no crawl process."""

from collections import Counter

from searchsite.corpus.frontier import leads
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.protocol import Capacity, Visit
from searchsite.corpus.models import Url
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from tests.support.corpus import ORIGIN, outcome_of
from tests.support.web_server import page_html


class HandFedSite:
    """`answers` maps a path to its HTML, or to a function from the ticket to an Outcome or a Visit."""

    def __init__(self, pages, kind=None):
        self.paths = [f"/{number}" for number in range(pages)]
        self.answers = {path: page_html(path) for path in self.paths} | {"/": page_html("/", links=self.paths)}
        [self.row] = registry.remember([Seed(ORIGIN + "/")], kind, {"delay": 0})

    def begin(self, *, full=True, run_id=1):
        self.frontier, self.asked = PassFrontier(run_id, [self.row.id], {}), []
        self.frontier.begin(full=full)

    def batches(self):
        """The tickets of each lease. Their visits are stored when the next is asked for."""
        visits = []
        while not (batch := self.frontier.exchange(visits, Capacity(100, Counter()))).finished:
            yield batch.tickets
            visits = [self.visit(ticket) for ticket in batch.tickets]
        self.row.refresh_from_db()

    def crawl(self, **how):
        self.begin(**how)
        return list(self.batches())

    def visit(self, ticket):
        self.asked.append(path := ticket.url.removeprefix(ORIGIN))
        answer = self.answers.get(path)
        answer = answer(ticket) if callable(answer) else outcome_of(path, answer)
        visit = answer if isinstance(answer, Visit) else Visit(ticket, answer, leads.leads_from(ticket, answer.edges()))
        leads.set_depths(visit.leads, ticket)
        visit.leads = leads.apply_scope(visit.leads, self.frontier.plans[self.row.id].rules)
        return visit

    def holder(self, path):
        return self.row.urls.filter(url__address=ORIGIN + path)

    def indexed(self):
        return Url.objects.filter(state="indexed").count()
