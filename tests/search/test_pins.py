import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.corpus.states import State
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search.engine import search
from searchsite.search.models import Pin
from searchsite.search.query.pins import pin_key
from tests.support.corpus import ORIGIN, store

LONG = " ".join(f"step{number} of the sign-in" for number in range(60))


def pin(query, *paths):
    for path in paths:
        Pin.objects.create(query=query, key=pin_key(query), url=ORIGIN + path)


def found(query, **options):
    """A pinned result has a star."""
    return [result.url.removeprefix(ORIGIN) + "*" * result.pinned for result in search(query, **options).results]


@pytest.fixture
def pages(orbweave):
    store(
        {f"/{n}": f"<title>Page {n}</title><p>{'Security ' * n} note{n} {'filler ' * (9 - n)}" for n in range(1, 8)}
        | {"/mfa": "<title>Tokens</title><p>A second factor.", "/kelp": "<p>Kelp forests."}
    )


def test_totals_and_paging_stay_true_in_every_order(pages):
    usual = {sort: found("security", sort=sort) for sort in ("best", "hits", "tfidf", "newest")}
    pin("Sécurity!", "/mfa", "/not-crawled", "/2")
    for sort, before in usual.items():
        paged = [url for offset in range(0, 12, 3) for url in found("security", sort=sort, limit=3, offset=offset)]
        assert paged == ["/mfa*", "/2*", *(url for url in before if url != "/2")]
    answer = search("security", facets=True)
    assert (answer.total, answer.facets["kind"]) == (8, {answer.results[0].kind: 8})
    assert [result.score for result in answer.results] == sorted((r.score for r in answer.results), reverse=True)


def test_filters_exclusions_and_quotes_bind_a_pin(pages):
    pin("security", "/mfa")
    for query in ("security -factor", "security site:other.example", "security lang:de", '"security"', "security kelp"):
        assert "/mfa*" not in found(query), query
    for query in ("security -kelp", "security site:example.org", "securty"):
        assert found(query)[0] == "/mfa*", query


def test_a_pin_to_a_restricted_page_leaves_no_trace_for_others(orbweave):
    registry.remember([Seed(ORIGIN + "/hr/")], None, {"visible": "hr"})
    store({"/hr/pay": "<p>Bands.", "/kelp": "<p>Kelp forests."})
    before = search("kelpp", facets=True)
    pin("kelpp", "/hr/pay")
    assert search("kelpp", facets=True) == before
    assert found("kelpp", viewer=Viewer(signed_in=True, groups=frozenset(["hr"]))) == ["/hr/pay*"]


def test_a_pinned_query_is_neither_corrected_nor_missing(pages):
    assert search("kelpp").corrected == "kelp"
    pin("kelpp", "/mfa")
    answer = search("kelpp")
    assert (answer.corrected, answer.missing, answer.total, found("kelpp")) == (None, [], 1, ["/mfa*"])
    store({"/mfa": None})
    assert found("kelpp") == ["/kelp"]


def test_a_pin_follows_a_redirect_and_stays_on_its_copy(orbweave):
    with writing():
        moved = Outcome(ORIGIN + "/old", State.REDIRECT, status=301, target=ORIGIN + "/v2/long/guide")
        ingest([moved])
    store({"/guide": f"<p>{LONG}", "/v2/long/guide": f"<p>{LONG}"})
    assert found("step1") == ["/guide"]
    pin("step1", "/old", "/guide")
    assert (found("step1"), search("step1").total) == (["/v2/long/guide*"], 1)
