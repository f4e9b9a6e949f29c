"""A source's pass in the test's own process, and what it leaves to be found."""

from collections import Counter

from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.sources.passes import Pass, claim


def add(seed, **options):
    typed = parse_seed(str(seed))
    return registry.add(Site(seed=typed.url).with_options({"auth": typed.auth} | options))


def run_pass(site, is_stopped=lambda: False):
    """Returns how many documents ended in each state."""
    states = Counter()
    Pass(claim(site.id, 0), is_stopped, lambda state: states.update([state])).run()
    refresh_all()
    site.refresh_from_db()
    return states


def user(name, *groups):
    return Viewer(True, frozenset(groups), name=name)


def results(query, viewer=OPERATOR):
    answer = engine.search(query, limit=100, mend=False, viewer=viewer)
    assert answer.total == len(answer.results)
    return sorted(answer.results, key=lambda result: result.title)


def titles(query, viewer=OPERATOR):
    return [result.title for result in results(query, viewer)]
