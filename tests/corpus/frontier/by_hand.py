"""Passes over sites whose answers are made up on the spot, with no server and no crawl process."""

from collections import Counter

from searchsite.corpus.frontier import leads
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.protocol import Capacity, Visit
from searchsite.corpus.models import Url
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import STORED, Role, State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.reasons import Reason
from searchsite.text.documents.soft_errors import signature_of
from tests.support.corpus import ORIGIN, outcome_of
from tests.support.web_server import page_html


def exchange(frontier, visits, room):
    """The three steps that a crawl takes by turns."""
    frontier.store(visits)
    batch = frontier.lease(room)
    if batch.pass_ended:
        frontier.end_passes()
    return batch


def redirect(path, status=302):
    target = path if "://" in path else ORIGIN + path
    return lambda ticket: Outcome(
        ticket.url, State.REDIRECT, "it redirects", status, target=target, code=Reason.REDIRECT
    )


def refusal(status):
    state = State.GONE if status in (404, 410) else State.FAILED
    return lambda ticket: Outcome(ticket.url, state, f"it answered {status}", status, code=Reason.HTTP_STATUS)


def login_wall(ticket):
    return Outcome(ticket.url, State.SKIPPED, "it asks to sign in", 200, code=Reason.NEEDS_SIGN_IN)


def stored(*states):
    """The paths that have a page."""
    urls = Url.objects.filter(state__in=states or STORED, page__isnull=False)
    return {address.removeprefix(ORIGIN) for address in urls.values_list("address", flat=True)}


class HandFedHost:
    """`answers` maps a path to its HTML, or to a function from the ticket to that, to an Outcome or to a Visit."""

    def __init__(self):
        self.answers, self.otherwise, self.sites = {}, None, []

    def folder(self, folder, pages, links=()):
        """Returns the paths of its pages, without the front page that links to them."""
        paths = [f"{folder}{number}" for number in range(pages)]
        self.answers |= {path: page_html(path, "wombat") for path in paths}
        self.answers[folder] = page_html(folder, "wombat", [*paths, *links])
        return paths

    def add(self, path, kind=None, **options):
        self.sites += registry.remember([Seed(ORIGIN + path)], kind, {"delay": 0} | options)
        return self.sites[-1]

    def begin(self, *sites, full=True, run_id=1):
        self.frontier, self.asked = PassFrontier(run_id, [site.id for site in sites or self.sites], {}), []
        self.frontier.begin(full=full)

    def batches(self):
        """The tickets of each lease. Their visits are stored when the next is asked for."""
        visits = []
        while not (batch := exchange(self.frontier, visits, Capacity(100, Counter()))).finished:
            yield batch.tickets
            visits = [self.visit(ticket) for ticket in batch.tickets]
        for site in self.sites:
            site.refresh_from_db()

    def crawl(self, *sites, **how):
        self.begin(*sites, **how)
        return list(self.batches())

    def visit(self, ticket):
        self.asked.append(path := ticket.url.removeprefix(ORIGIN))
        answer = self.answers.get(path, self.otherwise)
        answer = answer(ticket) if callable(answer) else answer
        answer = answer if isinstance(answer, Outcome | Visit) else outcome_of(path, answer)
        visit = answer if isinstance(answer, Visit) else Visit(ticket, answer, leads.leads_from(ticket, answer.edges()))
        if (document := visit.outcome.document) and ticket.role != Role.PAGE:
            visit = Visit(ticket, Outcome(ticket.url, State.SKIPPED, status=200))
            visit.error_page = signature_of(document, ticket.url)
        leads.set_depths(visit.leads, ticket)
        visit.leads = leads.apply_scope(visit.leads, self.frontier.plans[ticket.site_id].rules)
        return visit


class HandFedSite(HandFedHost):
    def __init__(self, pages, kind=None):
        super().__init__()
        self.paths = [f"/{number}" for number in range(pages)]
        self.answers = {path: page_html(path) for path in self.paths} | {"/": page_html("/", links=self.paths)}
        self.row = self.add("/", kind)

    def site_url(self, path):
        return self.row.urls.filter(url__address=ORIGIN + path)

    def indexed(self):
        return Url.objects.filter(state="indexed").count()
