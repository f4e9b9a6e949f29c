import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.writing.ingest import ingest
from searchsite.search import engine, instant
from tests.support.corpus import outcome_of, store
from tests.support.web_server import page_html
from tests.web.pages import store_texts


def paths(typed, **options):
    return [result.url.rpartition("/")[2] for result, _ in instant.search(typed, **options).results]


def test_the_last_word_is_completed_and_other_completions_follow(orbweave):
    store_texts({"/a": "The otter swims.", "/b": "An otter dives.", "/c": "An ottoman stands here.", "/d": "Kelp."})

    assert instant.search("ott").query == "otter"
    assert paths("ott")[2:] == ["c"]
    assert sorted(paths("ott")) == ["a", "b", "c"]
    assert instant.search("ott").look_for is None
    assert paths("ott ") == paths('"ott"') == []
    assert len(paths("ott", limit=2)) == 2


def test_the_word_before_decides_between_completions(orbweave):
    store_texts({"/a": "The otter swims.", "/b": "An otter dives.", "/c": "A velvet ottoman stands here."})

    assert instant.search("velvet ott").query == "velvet ottoman"


def test_a_whole_word_ranks_as_on_the_results_page_however_common_a_longer_one_is(orbweave):
    catalogues = {f"/list{number}": "The catalogue has a catalogue number." for number in range(12)}
    store_texts(catalogues | {"/pet": "A cat sleeps. The cat eats.", "/farm": "Cats hunt."})
    question = "where do we keep the cat"

    assert paths("cat")[:2] == ["pet", "farm"]
    assert paths("cat")[2].startswith("list")
    assert paths(question)[:2] == [each.url.rpartition("/")[2] for each in engine.search(question).results]


def test_a_rare_fragment_gives_way_to_the_word_that_it_starts(orbweave):
    store_texts({f"/use{number}": "Check replication." for number in range(6)} | {"/code": "Set repl to 1."})

    assert instant.search("repl").query == "replication"
    assert paths("repl").index("code") == instant.LEADING_PAGES


def test_the_sites_name_is_not_the_first_completion(orbweave):
    store({f"/{n}": page_html(n, "The tide turns." * (n < 2), title=f"Part {n} | Tideline") for n in range(6)})

    assert [instant.search(typed).query for typed in ("tid", "tidel")] == ["tide", "tideline"]


def test_typos_are_corrected_and_a_miss_names_what_to_look_for(orbweave):
    store_texts({"/a": "The barnacle feeds on plankton."})

    assert instant.search("barnalce").corrected == "barnacle"
    assert instant.search("barnalce plank").corrected == "barnacle plankton"
    assert instant.search("barnacle nudibranch").look_for == "nudibranch"
    assert instant.search('"plankton barnacle"').look_for == "plankton barnacle"


def test_a_page_lists_the_sections_whose_headings_match(orbweave):
    headings = {"firing": "Firing a kiln", "glaze": "Glazes", "cooling": "Cooling the kiln slowly"}
    body = "".join(f'<h2 id="{name}">{text}</h2><p>Some words on {name}.</p>' for name, text in headings.items())
    unquotable = outcome_of("/clay", page_html(2, body, title="Clay"))
    unquotable.document.max_snippet = 0
    with writing():
        ingest([unquotable])
    store({"/pottery": page_html(1, body, title="Pottery")})

    sections = {result.title: found for result, found in instant.search("kil").results}

    assert [(each.link.partition("#")[2], each.heading_highlights) for each in sections["Pottery"]] == [
        ("firing", [(9, 13)]),
        ("cooling", [(12, 16)]),
    ]
    assert [(each.heading, each.snippet) for each in sections["Clay"]] == [("", "")]


@pytest.mark.parametrize("typed", ["", " ", "\u200b"])
def test_a_source_alone_lists_nothing(orbweave, typed):
    assert instant.search(typed, ["docs"]) == instant.InstantResults()


def test_any_start_of_any_query_is_answered(orbweave):
    store_texts({"/a": "Call os.path.join on the café's 图书馆 with --dry-run."})
    query = 'os.path.j +café "图书馆 x" --dry-r title:cal* -join (a OR b) \u200b'

    answers = [instant.search(query[:end]) for end in range(len(query) + 1)]

    assert all(answer.results for answer in answers[1:15])
    assert instant.search("x" * 2000).results == []
