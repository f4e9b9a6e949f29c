"""With the real default models."""

import shutil
from math import prod

import pytest

from benchmarks.services import wait_for
from searchsite.errors import InputError
from searchsite.search import engine
from searchsite.search.vectors.encoders import ENGLISH_MODEL, MULTILINGUAL_MODEL, NoModelError
from searchsite.search.vectors.progress import progress
from tests.support.corpus import ORIGIN, store
from tests.support.embeddings import embed, with_models
from tests.support.installation import Installation, path_of

pytestmark = pytest.mark.xdist_group("model")

TEXTS = {
    "/bikes": ("Bicycles", "Lock your bike in the shed behind the building. Pumps and tools hang on the wall."),
    "/canteen": ("Canteen", "Hot meals are served from noon until two, and there is always a vegan dish."),
    "/sick": ("Illness", "Tell your team before nine if you are unwell. After three days, bring a doctor's note."),
    "/wifi": ("Wireless network", "Guests join the network Visitors with the code from reception."),
    "/de/kantine": ("Kantine", "Das Essen wird von zwölf bis zwei Uhr ausgegeben, und es ist auch für die Gäste."),
}
HOUSE = (
    "<h2 id=keys>Keys</h2><p>Reception hands out a badge for the front door.</p>"
    "<h2 id=fire>Alarm</h2><p>When the siren sounds, leave by the stairs and gather in the car park.</p>"
)
MADE_UP = ["xrpsjwyy", "oubdtm szpkenz", "sdf_kjh_wer", "йцукен гшщзх"]
REAL = ["giraffe", "Benutzerverwaltung", "replikacja danych", "MTB 자전거 랙", "tv", "xrpsjwyy bike"]


@pytest.fixture(scope="module")
def embedded(tmp_path_factory, migrated_sqlite, shared_models):
    installation = Installation(tmp_path_factory.mktemp("embedded"), ORBWEAVE_EMBEDDINGS="")
    installation.home.mkdir()
    shutil.copy(migrated_sqlite, installation.home)
    with_models(installation, shared_models, ENGLISH_MODEL, MULTILINGUAL_MODEL)
    pages = {path: f"<title>{title}</title><h1>{title}</h1><p>{text}</p>" for path, (title, text) in TEXTS.items()}
    store(pages | {"/house": f"<title>The house</title><h1>The house</h1>{HOUSE}"})
    assert embed() == 5 + 6  # the English model leaves out the German page
    return installation


@pytest.fixture
def office(embedded):
    return embedded.activate()


@pytest.mark.parametrize(
    ("question", "path"),
    [
        ("where can I eat lunch", "/canteen"),
        ("I woke up with a fever and feel sick", "/sick"),
        ("where to leave my bicycle", "/bikes"),
        ("wifi password", "/wifi"),
        ("wann wird das Essen ausgegeben", "/de/kantine"),
        ("Wo kann ich mein Fahrrad abstellen?", "/bikes"),
        ("¿Qué hago si estoy enfermo?", "/sick"),
        ("как подключиться к беспроводной сети", "/wifi"),
        ("自行车应该停在哪里", "/bikes"),
        ("when is food served lang:de", "/de/kantine"),
    ],
)
def test_a_question_finds_its_page(office, question, path):
    assert office.search(question)[0] == path


def test_the_nearest_passage_gives_the_section_and_the_score_shows_its_parts(office):
    result = engine.search("what to do when a loud warning goes off").results[0]
    assert (path_of(result.link), result.section, result.snippet[:14]) == ("/house#fire", "Alarm", "When the siren")
    assert result.parts["meaning"] > 0
    assert result.score == pytest.approx(sum(result.parts.values()) * prod(result.factors.values()))


def test_operators_bind_pages_found_by_meaning(office):
    question = "where can I eat lunch"
    for narrowed in ("-vegan", "+bike", f"site:{ORIGIN}/s", f"-site:{ORIGIN}/c", "kind:pdf", '"eat lunch"'):
        assert "/canteen" not in office.search(f"{question} {narrowed}"), narrowed
    assert office.search(f"{question} +vegan") == office.search(f"{question} site:{ORIGIN}/c") == ["/canteen"]
    assert office.search(question, mode="words") == []


@pytest.mark.parametrize("query", ["where can I eat lunch", "where can I eat lunch -vegan"])
def test_near_pages_are_checked_in_batches_until_there_are_enough(office, monkeypatch, query):
    monkeypatch.setattr("searchsite.search.vectors.meaning.COMPARED", 3)
    monkeypatch.setattr("searchsite.search.vectors.meaning.NEAR_ENOUGH", -1)
    at_once = engine.search(query)

    monkeypatch.setattr("searchsite.search.vectors.meaning.CHECKED_AT_ONCE", 1)

    assert engine.search(query) == at_once
    assert at_once.total == 3


@pytest.mark.parametrize(
    "query", ["medieval siege weapons", "mittelalterliche Belagerungswaffen", "извержения вулканов"]
)
def test_nothing_far_fetched_is_listed(office, query):
    answer = engine.search(query)
    assert (answer.total, answer.results, answer.related, answer.by_meaning) == (0, [], [], True)


@pytest.mark.parametrize("query", MADE_UP + REAL)
def test_made_up_words_list_no_page_that_is_only_fairly_near(office, monkeypatch, query):
    monkeypatch.setattr("searchsite.search.vectors.meaning.NEAR_ENOUGH", -1)  # on a large site, some page always is
    answer = engine.search(query)
    assert bool(answer.results or answer.related) == (query in REAL)


def test_a_single_word_lists_only_pages_that_have_it(office):
    assert office.search("meals") == ["/canteen"]
    answer = office.api("search", q="cycling")
    assert (answer["total"], answer["missing"], path_of(answer["related"][0]["url"])) == (0, ["cycling"], "/bikes")
    assert office.api("search", q="cycling", mode="words")["related"] == []
    assert office.api("search", q="cycling -shed")["related"] == []


@pytest.mark.parametrize("sort", ["best", "hits", "tfidf", "newest"])
def test_totals_facets_and_pages_agree(office, sort):
    query = "lunch menu at reception"
    whole = engine.search(query, sort=sort, facets=True)
    paged = [
        each.url for offset in range(6) for each in engine.search(query, sort=sort, limit=1, offset=offset).results
    ]
    assert paged == [result.url for result in whole.results]
    assert len(paged) == whole.total == whole.facets["kind"]["html"] > engine.search(query, mode="words").total > 0


def test_the_stats_count_pages_with_vectors_and_a_wrong_mode_is_refused(office):
    assert (office.api("stats")["embedded"], office.api("stats")["pages"]) == (6, 6)
    with pytest.raises(InputError, match="mode must be one of auto, words"):
        engine.search("lunch", mode="vectors")


def test_serve_embeds_in_the_background(orbweave, shared_models):
    with_models(orbweave.set(embeddings=""), shared_models, ENGLISH_MODEL, MULTILINGUAL_MODEL)
    store({"/canteen": "<title>Canteen</title><p>Hot meals are served from noon until two.</p>"})
    orbweave.serve()
    wait_for(lambda: orbweave.api("stats")["embedded"] == 1, 120)
    store({"/bikes": "<title>Bicycles</title><p>Lock your bike in the shed behind the building.</p>"})
    wait_for(lambda: orbweave.api("stats")["embedded"] == 2, 120)
    assert orbweave.search("cycle parking") == ["/bikes"]
    assert "2 pages have their vectors" in orbweave.manage("embed").out


def test_without_the_multilingual_model_english_is_served_as_before(orbweave, shared_models, monkeypatch):
    with_models(orbweave.set(embeddings=""), shared_models, ENGLISH_MODEL)
    monkeypatch.setattr("searchsite.search.vectors.encoders.MULTILINGUAL_MODEL", "/absent")
    store({"/bikes": "<title>Bicycles</title><p>Lock your bike in the shed behind the building.</p>"})
    with pytest.raises(NoModelError, match="/absent"):
        embed()
    assert (orbweave.search("cycle parking"), progress().searched_by) == (["/bikes"], ENGLISH_MODEL)


def test_an_on_demand_crawl_follows_the_link_that_is_near_in_meaning(orbweave, site, shared_models):
    with_models(orbweave.set(embeddings=ENGLISH_MODEL), shared_models, ENGLISH_MODEL)
    topics = ["Printers", "Parking", "Invoices", "Servers", "Canteen", "Travel", "Hardware", "Marketing", "Security"]
    links = {f"/{n}": text for n, text in enumerate([*topics, "Parental leave"])}
    for path, text in links.items():
        site.page(path, "Maternity pay." if text == "Parental leave" else "")
    site.page("/", links=list(links.items()))
    orbweave.crawl(seeds=site.url("/"), depth=0)
    embed()
    orbweave.crawl("ondemand", word="maternity", pages=2)
    assert orbweave.search("maternity") == ["/9"]
