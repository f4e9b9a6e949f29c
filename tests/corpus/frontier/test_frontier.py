"""The frontier alone, fed by hand, so that the order in which answers come can be chosen."""

import random
from collections import Counter

import pytest

from searchsite.corpus.frontier import database, leads
from searchsite.corpus.frontier.database import PassFrontier
from searchsite.corpus.frontier.protocol import Capacity, Visit
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from tests.corpus.frontier.by_hand import HandFedHost, exchange
from tests.support.corpus import ORIGIN, outcome_of
from tests.support.web_server import page_html

PATHS = ["/", *(f"/{number}" for number in range(24))]


def web_of(seed):
    """For each path its links, or the path that it redirects to."""
    chance = random.Random(seed)
    web = {path: chance.sample(PATHS, 3) for path in PATHS}
    return web | {path: chance.choice(PATHS[9:]) for path in PATHS[1:9]} | {"/": chance.sample(PATHS, 5)}


def visit_of(ticket, web, rules):
    answer = web.get(ticket.url.removeprefix(ORIGIN))
    if isinstance(answer, str):
        outcome = Outcome(ticket.url, State.REDIRECT, status=301, target=ORIGIN + answer)
    else:
        outcome = outcome_of(ticket.url, answer and page_html(ticket.url, links=answer))
    found = leads.leads_from(ticket, outcome.edges())
    leads.set_depths(found, ticket)
    return Visit(ticket, outcome, leads.apply_scope(found, rules))


def ways_after_a_pass(web, order):
    [site] = registry.remember([Seed(ORIGIN + "/")], None, {"delay": 0, "depth": 4})
    frontier, chance, out, visits = PassFrontier(1, [site.id], {}), random.Random(order), [], []
    frontier.begin(full=True)
    while not (answer := exchange(frontier, visits, Capacity(100, Counter()))).finished:
        out += answer.tickets
        chance.shuffle(out)
        visits, out = [visit_of(ticket, web, frontier.plans[site.id].rules) for ticket in out[:2]], out[2:]
    ways = set(SiteUrl.objects.values_list("url__address", "url__state", "depth", "parent_id", "refusal"))
    registry.remove(site)
    return ways


@pytest.mark.parametrize("seed", range(4))
def test_depths_and_parents_do_not_depend_on_the_order_of_the_answers(orbweave, seed):
    first, *others = (ways_after_a_pass(web_of(seed), order) for order in range(3))
    assert len(first) > 10
    assert others == [first, first]


@pytest.fixture
def beside_a_busy_site(orbweave):
    """A continuous run whose first site has ended its pass, while a ticket of the second is still out."""
    done, busy = registry.remember([Seed(ORIGIN + "/"), Seed("http://127.0.0.9/")], None, {"delay": 0})
    settled = []
    frontier = PassFrontier(1, [done.id, busy.id], {}, continuous=True, refresh=lambda: settled.append(True))
    frontier.begin(full=True)
    visits, waiting = [], Counter()
    while Site.objects.get(id=done.id).status.pass_open:
        tickets = exchange(frontier, visits, Capacity(100, waiting)).tickets
        visits = [visit_of(t, {"/": ["/"]}, frontier.plans[done.id].rules) for t in tickets if t.site_id == done.id]
        waiting = Counter({"127.0.0.9": 1})
    return frontier, settled


def test_a_run_settles_once_it_has_nothing_to_download(beside_a_busy_site):
    frontier, settled = beside_a_busy_site
    assert settled == []
    exchange(frontier, [], Capacity(0, Counter()))
    assert settled == [True]


def test_a_run_that_is_never_idle_settles_too(beside_a_busy_site, monkeypatch):
    frontier, settled = beside_a_busy_site
    monkeypatch.setattr(database, "LONGEST_WITHOUT_A_REFRESH", 0)
    exchange(frontier, [], Capacity(0, Counter({"127.0.0.9": 1})))
    assert settled == [True]


def test_a_run_with_little_room_gives_every_site_a_turn_before_any_has_a_second(on_each_database):
    many = registry.remember([Seed(f"http://127.0.0.{number}/") for number in range(1, 16)], None, {"delay": 0})
    frontier = PassFrontier(1, [site.id for site in many], {})
    frontier.begin(full=True)
    served = []
    for _ in range(3):
        tickets = frontier.lease(Capacity(5, Counter())).tickets
        frontier.store([visit_of(each, {}, frontier.plans[each.site_id].rules) for each in tickets])
        served += (each.site_id for each in tickets)
    assert sorted(served) == sorted(site.id for site in many)


def test_many_sites_begin_in_turn_and_do_not_wait_for_their_hosts_sitemap(orbweave, monkeypatch):
    monkeypatch.setattr(database, "SITES_BEGUN_A_LEASE", 2)
    host = HandFedHost()
    for number in range(7):
        host.folder(f"/{number}/", 1)
        host.add(f"/{number}/")

    host.begin()
    assert Site.objects.filter(status__pass_open=True).count() == 2
    sitemaps = [sum(ticket.url.endswith("sitemap.xml") for ticket in batch) for batch in host.batches()]

    assert (sum(sitemaps), max(sitemaps) > 1) == (7, True)
    assert [(site.status.pass_open, site.documents.filter(state=State.INDEXED).count()) for site in host.sites] == [
        (False, 2)
    ] * 7
