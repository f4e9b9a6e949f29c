"""Searches that meet OpenSearch's own limits, and answers beside those of the embedded index."""

from itertools import pairwise

import pytest

from searchsite.errors import InputError
from searchsite.search import engine, refresh
from searchsite.search.backends import backend
from searchsite.search.backends.interface import Completion, Counting, IndexUnavailableError, Search
from searchsite.search.backends.queries import EVERYTHING, Boost, Phrase, Prefix, Term, WordCount, among, any_of
from searchsite.search.results.similar import similar_to
from tests.search.backends.test_contract import ENTRIES, FIRST, count, entry, scores, word
from tests.support.corpus import ORIGIN, store
from tests.support.opensearch import ONE_SERVER, ask
from tests.support.web_server import page_html

pytestmark = ONE_SERVER


@pytest.fixture
def reader_of(in_opensearch, new_installation):
    def make(entries):
        new_installation(None, **in_opensearch)
        backend().rebuild(entries, FIRST)
        return backend().reader()

    return make


def test_hits_go_on_past_ten_thousand(reader_of):
    """Each odd page is a copy of the one before it. The ids need all 63 bits."""
    ids = range(2**62, 2**62 + 10_300)
    reader = reader_of(entry(n, "kelp", group=n - n % 2, is_grouped=True, published=n % 7) for n in ids)
    pages, groups, by_date = reader.search(
        Search(word("kelp"), 20_000),
        Search(among(range(ids[0], ids[0] + 70_000)), 5100, numbers=("group",), total=True, collapse=True),
        Search(EVERYTHING, 10_100, "published"),
    )
    assert sorted(pages.ids) == list(ids)
    assert len(set(groups.numbers["group"])) == 5100
    assert groups.total == pytest.approx(5150, abs=2)
    assert by_date.ids == sorted(ids, key=lambda n: -(n % 7))[:10_100]


def test_queries_of_more_clauses_than_a_cluster_takes(reader_of):
    many = [f"w{n}" for n in range(1100)]
    reader = reader_of([*ENTRIES, entry(8, " ".join(many))])
    absent = (Boost(word(f"de:{text}"), 2) for text in many)
    assert scores(reader, any_of([word("otter"), *absent])) == pytest.approx(scores(reader, word("otter")))
    assert set(scores(reader, any_of(map(word, ["otter", *many])))) == {1, 2, 8}
    counts = reader.features([1, 8], [Counting("text", (text,)) for text in many]).counts
    assert list(counts.values()) == [{8: 1}] * len(many)
    with pytest.raises(InputError, match="too long"):
        scores(reader, any_of(Phrase("exact", pair) for pair in pairwise(many)))


def test_odd_terms_stay_plain_text(reader_of):
    terms = ["c++", "a.b", "a*b", "<=>", "@x", '"q', "x\\d", "#1", "~", "a&b", "(", "ß", "😀x", "長" * 300]
    reader = reader_of([entry(1, " ".join([*terms, "axb", "y" * 40_000]), tally="12:30:2 otter:70000")])
    assert reader.completions(*(Completion("exact", term, 5) for term in terms)) == [{term: 1} for term in terms]
    assert all(each.ids for each in reader.search(*(Search(Term("exact", term), 1) for term in terms)))
    assert not reader.has(Prefix("address", ("😀" * 2000,)))
    assert (scores(reader, WordCount("12:30")), scores(reader, WordCount("otter"))) == ({1: 2}, {1: 70_000})
    tallies = reader.completions(Completion("tally", "otter:", 1), Completion("tally", "ott:", 1))
    assert tallies == [{"otter:70000": 1}, {}]


def test_a_reader_goes_on_when_its_point_in_time_is_lost_or_none_is_to_be_had(opensearch, gateway, reader_of):
    reader = reader_of(ENTRIES)
    ask(opensearch, "DELETE", "/_search/point_in_time/_all")
    assert count(reader, word("otter")) == 2
    gateway.meddle = lambda request: "point_in_time" in request.path and (429, {})
    ask(opensearch, "DELETE", "/_search/point_in_time/_all")
    assert count(reader, word("otter")) == 2


def test_an_answer_from_only_some_shards_is_no_answer(gateway, reader_of):
    def without_a_shard(request):
        status, answer = gateway.pass_on(request, request.body)
        for each in answer.get("responses", ()):
            each["_shards"]["successful"] -= 1
        return status, answer

    reader = reader_of(ENTRIES)
    gateway.meddle = without_a_shard
    with pytest.raises(IndexUnavailableError, match="all of its shards"):
        count(reader, word("otter"))


def test_after_moving_there_the_answers_are_the_same(orbweave, in_opensearch):
    def answers():
        queries = (
            "otter",
            "sea otters",
            '"sea otter"',
            "otter -kelp",
            "ott*",
            "ottre",
            "cafe",
            "title:otters",
            "lang:de",
        )
        found = [engine.search(query, sort=sort, facets=True) for query in queries for sort in ("best", "hits")]
        return (
            [(each.total, each.corrected, each.facets, [result.url for result in each.results]) for each in found],
            [engine.suggest(typed) for typed in ("ot", "sea o", "caf")],
            len(similar_to(f"{ORIGIN}/a")),
        )

    pages = {
        "/a": page_html("a", "A sea otter eats. The otter sleeps in kelp.", title="Sea otters"),
        "/b": page_html("b", "An otter by the sea, near a café. " + "Nothing more. " * 50),
        "/c": page_html("c", "Der Otter, der Otter und der Otter.", lang="de"),
    }
    store(pages | {"/copy": pages["/b"]})
    embedded = answers()
    orbweave.environment |= in_opensearch
    orbweave.activate()
    refresh.rebuild_all()
    assert answers() == embedded
