import random
from math import log, prod

import pytest

from searchsite.config import SearchWeights
from searchsite.errors import InputError
from searchsite.operations.evaluation import evaluate, read_cases
from searchsite.search import engine
from searchsite.search.results.similar import similar_to
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import filler, page_html

PAGES = {
    "/both": {"body": "lynx ibis"},
    "/lynx": {"body": "lynx " * 9},
    "/lynxes": {"body": "lynxes"},
    "/titled": {"title": "Rock pools | A guide", "body": "About them."},
    "/mentions": {"body": "Rock pools are fine. Many rock pools. More rock pools."},
    "/create": {"title": "CREATE TABLE", "body": "Create table, as you create a table."},
    "/create-as": {"title": "CREATE TABLE AS"},
    "/near": {"body": "The heron eats a frog."},
    "/far": {"body": f"The heron. {filler('between', 20)} A frog."},
    "/defines": {"body": "<dl><dt>width_bucket (value)</dt><dd>Sorts it.</dd></dl>"},
    "/uses": {"body": "Use width_bucket, as width_bucket is good."},
    "/menu": {"body": "<nav>kumquat kumquat kumquat</nav>"},
    "/fruit": {"body": "kumquat"},
    "/linking": {"links": [("/unnamed", "samovar")]},
    "/unnamed": {},
    "/old": {"body": "barley barley", "head": '<meta name="date" content="2020-01-01">'},
    "/new": {"body": "barley", "head": '<meta name="date" content="2024-01-01">'},
    "/undated": {"body": "barley barley barley"},
}


@pytest.mark.parametrize(
    ("query", "order"),
    [
        ("lynx ibis", ["/both", "/lynx", "/lynxes"]),
        ("rock pools", ["/titled", "/mentions"]),
        ("create table as", ["/create-as", "/create"]),
        ("create table", ["/create", "/create-as"]),
        ("heron frog", ["/near", "/far"]),
        ("width_bucket", ["/defines", "/uses"]),
        ("kumquat", ["/fruit", "/menu"]),
        ("samovar", ["/unnamed", "/linking"]),
    ],
)
def test_the_better_page_comes_first(library, query, order):
    assert library.search(query) == order


def test_the_word_as_typed_beats_another_form(library):
    found = library.search("lynxes")
    assert found.index("/lynxes") < found.index("/both")


def test_a_score_is_its_parts_times_its_factors(library):
    [result, _] = engine.search("rock pools").results
    assert {"title", "whole_title"} <= result.parts.keys()
    assert result.score == pytest.approx(sum(result.parts.values()) * prod(result.factors.values()))


def test_weights_can_be_set(library):
    assert engine.search("kumquat", weights=SearchWeights(aside=5)).results[0].url.endswith("/menu")


def test_hits_puts_more_words_first_and_uses_the_stored_ranks(library):
    results = engine.search("lynx ibis", sort="hits").results
    assert [(each.url.removeprefix(ORIGIN), each.matches) for each in results] == [
        ("/both", 2),
        ("/lynx", 9),
        ("/lynxes", 0),
    ]
    assert results[1].score == library.api("words/lynx")["pages"][0]["rank"]


def test_tfidf_follows_its_formula(library):
    words_of_the_page = 2 + 70 + 9
    expected = 9 / words_of_the_page * (1 + log(len(PAGES) / 2))
    assert engine.search("lynx", sort="tfidf").results[0].score == pytest.approx(expected)


def test_newest_puts_pages_with_no_date_last(library):
    assert library.search("barley", sort="newest") == ["/new", "/old", "/undated"]
    assert library.search("barley", sort="newest", limit=1, offset=1) == ["/old"]


@pytest.mark.parametrize("sort", ["best", "hits", "tfidf", "newest"])
def test_pages_of_results_hold_every_match_once_in_one_order(orbweave, sort):
    chance = random.Random(1)
    store({f"/{n}": page_html(n, "wombat " * chance.randint(1, 3)) for n in range(150)})
    paged = [path for offset in range(0, 150, 10) for path in orbweave.search("wombat", sort=sort, offset=offset)]
    assert sorted(paged) == sorted(f"/{n}" for n in range(150))
    assert paged[:100] == orbweave.search("wombat", sort=sort, limit=100)


@pytest.mark.parametrize("sort", ["best", "newest"])
def test_pages_of_results_neither_repeat_nor_lose_pages_that_all_tie(orbweave, sort):
    store({f"/{n}": f"<p>page{n}</p>" for n in range(400)})
    paged = [path for at in range(0, 400, 25) for path in orbweave.search("lang:en", sort=sort, offset=at, limit=25)]
    assert sorted(paged) == sorted(f"/{n}" for n in range(400))


def test_links_from_other_hosts_lift_a_page(orbweave):
    pages = {f"https://{host}.example/": page_html(host, "gannet") for host in "az"}
    store(pages | {f"https://fan{n}.example/": '<a href="https://z.example/other">Hello</a>' for n in range(3)})
    assert engine.search("gannet").results[0].url == "https://z.example/"


def test_similar_pages_are_in_the_order_of_their_cosine(orbweave):
    store({"/a": "kelp urchin otter", "/b": "kelp urchin reef", "/c": "kelp tax law", "/d": "other matters"})
    common, shared, rare = (1 + log(4 / pages) for pages in (3, 2, 1))
    cosine = (common**2 + shared**2) / (common**2 + shared**2 + rare**2)

    results = similar_to(ORIGIN + "/a")
    assert [result.url.removeprefix(ORIGIN) for result in results] == ["/b", "/c"]
    assert results[0].score == pytest.approx(cosine)


@pytest.mark.parametrize(
    "text",
    [
        f"rock pools\t{ORIGIN}/titled\nkumquat\tmenu /absent\nxylophone\t/both\n".replace("menu", "/menu"),
        '\ufeffquery,urls\r\n"rock pools",/titled\r\n\r\n# hard ones\r\nkumquat,/menu,/absent\r\nxylophone,/both',
    ],
)
def test_evaluate_scores_a_file_of_queries(library, tmp_path, text):
    (tmp_path / "cases").write_text(text)
    scores = evaluate(read_cases(str(tmp_path / "cases")), SearchWeights())
    assert (scores["MRR@10"], scores["first"]) == (pytest.approx((1 + 1 / 2) / 3), pytest.approx(1 / 3))


def test_a_bad_line_of_queries_is_named(tmp_path):
    (tmp_path / "cases").write_text("fine\t/a\nno answer\n")
    with pytest.raises(InputError, match="line 2"):
        read_cases(str(tmp_path / "cases"))
