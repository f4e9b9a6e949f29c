import random

from hypothesis import given
from hypothesis import strategies as st

from searchsite.corpus.db.locking import writing
from searchsite.corpus.writing.ingest import ingest
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.text.documents import Block
from searchsite.text.documents.passages import PASSAGE_LENGTH, passages_of
from tests.support.corpus import outcome_of, store
from tests.support.installation import path_of
from tests.support.web_server import page_html


def filler(seed, words=130):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(5000)}" for _ in range(words))


def sections(*texts):
    return "".join(
        f'<h2 id="s{n}">Part {n}</h2><p>{text} {filler(text + str(n), 60)}</p>' for n, text in enumerate(texts)
    )


SCATTERED = [f"{word} {word}." for word in ("restore", "deleted", "table", "backup")]
PAGES = {
    "/reference": {"body": sections(*SCATTERED, *["Nothing."] * 4), "title": "Reference"},
    "/guide": {
        "body": sections(
            "A table.", *["Nothing."] * 5, "A backup lets you restore any table that was deleted.", "End."
        ),
        "title": "Guide",
    },
    **{f"/{n}": {"body": filler(n)} for n in range(8)},
}


def test_a_question_prefers_the_page_that_has_its_words_in_one_passage(library):
    question = "how do I restore a deleted table from a backup"
    first, second = engine.search(question).results
    assert (path_of(first.link), first.section) == ("/guide#s6", "Part 6")
    assert first.snippet.startswith("A backup lets you restore")
    assert first.passage.startswith("Part 6\nA backup lets you restore")
    assert first.parts["passage"] > second.parts["passage"]
    without = engine.search(question, weights=engine.SearchWeights(passage=0))
    assert path_of(without.results[0].url) == "/reference"


def test_the_snippet_comes_from_where_the_rarest_word_stands_and_never_only_repeats_the_title(orbweave):
    body = "<h2 id=new>New</h2><p>A laptop lasts.</p><h2 id=lost>Lost</h2><p>Report a stolen device at once, " + filler(
        1
    )
    pages = {f"/{n}": page_html(n, "a laptop") for n in range(4)}
    store(pages | {"/laptop": f"<title>Laptop</title>{body}", "/tea": "<h1>Tea</h1><h2>Kinds</h2><p>Green or black."})
    assert path_of(engine.search("my laptop was stolen").results[0].link) == "/laptop#lost"
    assert "Green or black." in engine.search("tea").results[0].snippet


def test_a_limit_on_snippets_binds_the_passage_too(orbweave):
    outcomes = [outcome_of(path, page_html(path, "The okapi lives in deep forests.")) for path in ("/none", "/short")]
    outcomes[0].document.max_snippet, outcomes[1].document.max_snippet = 0, 15
    with writing():
        ingest(outcomes)
    refresh_all()
    results = {path_of(each.url): each for each in engine.search("okapi").results}
    assert (results["/none"].snippet, results["/none"].passage, results["/none"].highlights) == ("", "", [])
    assert 0 < len(results["/short"].snippet) == len(results["/short"].passage) <= 15


def test_ranking_does_not_depend_on_the_sites_address(new_installation):
    def scores(origin):
        new_installation()
        links = ([("/target", f"name{n % 7}"), (f"/{(n * 13) % 90}", "name1")] for n in range(90))
        pages = {f"{origin}/{n}": page_html(n, "", own, title="Page") for n, own in enumerate(links)}
        store(pages | {f"{origin}/target": page_html("target", title="Target")})
        found = (result for n in range(7) for result in engine.search(f"name{n}", limit=30).results)
        return [(path_of(each.url), round(each.score, 4)) for each in found]

    assert scores("http://localhost:8001") == scores("https://docs.example.org")


BLOCKS = st.builds(
    Block,
    st.sampled_from(["h1", "h2", "term", "text", "code", "alt"]),
    st.builds(lambda word, times: (word * times).strip(), st.sampled_from(["word ", "字", "x"]), st.integers(1, 2000)),
    main=st.booleans(),
)


@given(st.lists(BLOCKS, max_size=12))
def test_passages_hold_all_of_the_main_text_once_and_stay_short(blocks):
    passages = list(passages_of(blocks))
    main = [block.text for block in blocks if block.main and block.kind != "alt"]
    assert "".join("".join(each.text for each in passages).split()) == "".join("".join(main).split())
    for each in passages:
        assert len(each.text) <= 3 * PASSAGE_LENGTH + 20
        assert each.text.split()[0] in blocks[each.start].text
        assert each.text.split()[-1] in blocks[each.end - 1].text
