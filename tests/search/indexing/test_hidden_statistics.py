"""What a viewer gets does not depend on the documents that are hidden from them."""

import random

import pytest

from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SiteKind, State
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.search import engine, instant
from searchsite.search.refresh import refresh_all
from searchsite.search.results.similar import similar_to
from searchsite.sources.owners.site_import import replace_pages
from searchsite.text.documents import Block, Document
from tests.search.backends.test_contract import BACKENDS
from tests.support.embeddings import embed

OPEN, CLOSED = "https://open.example/", "https://closed.example/"
ANN = Viewer(True, frozenset(f"team{n}" for n in range(40)), name="ann")
WORDS = "otter kelp urchin river merger marker harbor limpet barnacle oyster salmon heron tide reef gull crab".split()
SECRETS = ["otterhound", "mergers", "kelpie", "layoff"]
QUERIES = [
    *("otter", "merger", "layoff", "otter kelp", '"otter kelp" river', "+merger -crab tide", "ott*", "marger", "kelpi"),
    *("where does the otter eat kelp and urchin", "is there a layoff after the merger", "title:otter reef"),
]
VISIBLE = 90


def documents(root, count, words, seed, readers, lang="en"):
    """Their lengths go by their places alone, and are too small for an engine to round."""
    chance, weights = random.Random(seed), [1 / n for n in range(1, len(words) + 1)]
    for n in range(count):
        title, *texts = (" ".join(chance.choices(words, weights, k=k)) for k in (2, 8 + n % 5, 10 + n % 3))
        blocks = [Block("text", texts[0]), Block("h2", chance.choice(words)), Block("text", texts[1])]
        yield Outcome(f"{root}{n}", State.INDEXED, document=Document(title, blocks, lang=lang), readers=readers[n % 2])


@pytest.fixture(params=BACKENDS)
def install(request, new_installation):
    """Half of the hidden documents are on a hidden site, and half have readers of their own, unless `by_site`."""
    # tantivy counts words that stand near each other by starting from the one that is rarer in the whole index.
    environment = (
        request.getfixturevalue("in_opensearch")
        if request.param == "opensearch"
        else {"ORBWEAVE_SEARCH_WEIGHTS": "nearness=0"}
    )

    def make(hidden, seed, by_site=False, lang="en", **others):
        new_installation(**environment, **others)
        words = random.Random(seed).sample(WORDS + SECRETS, 12)
        own = list(documents(OPEN, VISIBLE, WORDS, 0, [None, None if by_site else ["user:ann"]]))
        own += documents(OPEN + "hr/", 0 if by_site else hidden // 2, words, seed, [["group:hr"], []], lang)
        closed = list(documents(CLOSED, hidden + VISIBLE - len(own), words, -seed, [None, None], lang))
        with writing():
            replace_pages(registry.add(Site(seed=OPEN, kind=SiteKind.OWNER)), own)
            replace_pages(registry.add(Site(seed=CLOSED, kind=SiteKind.OWNER, visible="hr")), closed)
        refresh_all()

    return make


def experience(viewer):
    """What must be equal, and the numbers, which an engine rounds."""
    facts, numbers = {}, {}

    def note(key, results):
        facts[key] = [(each.url, each.snippet) for each in results]
        for each in results:
            numbers.update(
                {(key, each.url, part): n for part, n in {"score": each.score, **each.parts, **each.factors}.items()}
            )

    for query in QUERIES:
        for sort, offset in [*((sort, 0) for sort in engine.SORTS), ("best", 65)]:
            answer = engine.search(query, sort=sort, offset=offset, viewer=viewer)
            note((query, sort, offset), answer.results)
            facts[query] = answer.total, answer.corrected, answer.suggestion, answer.missing
    for typed in ("ot", "merger k", "la"):
        facts[typed] = engine.suggest(typed, viewer)
        note(("instant", typed), [result for result, _ in instant.search(typed, viewer=viewer).results])
    note("similar", similar_to(OPEN + "0", viewer=viewer))
    return facts, numbers


@pytest.mark.parametrize("by_site", [False, True])
def test_other_words_in_more_hidden_documents_change_nothing(install, by_site):
    install(30, 1, by_site)
    (facts, numbers), to_operator = experience(ANN), engine.search("otter kelp", viewer=OPERATOR).results
    install(150, 2, by_site)

    other_facts, other_numbers = experience(ANN)
    assert other_facts == facts
    assert other_numbers == pytest.approx(numbers, rel=1e-4)
    assert facts["otter", "best", 65]
    assert engine.search("otter kelp", viewer=OPERATOR).results[0].score != pytest.approx(to_operator[0].score)


def test_a_limited_viewer_gets_what_an_installation_without_the_hidden_documents_gives(install):
    def scores(viewer):
        answers = {query: engine.search(query, viewer=viewer) for query in QUERIES}
        return {
            (query, each.url): each.score / each.factors["stored_rank"]  # whose list is made from the candidates
            for query, answer in answers.items()
            for each in answer.results[:1]
        }

    install(0, 1)
    alone = scores(OPERATOR)
    install(60, 1, lang="de")

    assert scores(ANN) == pytest.approx(alone, rel=0.01)


@pytest.mark.parametrize("install", ["embedded"], indirect=True)
def test_hidden_pages_take_no_places_among_the_nearest_in_meaning(install, embedding_server, monkeypatch):
    for name, value in {"FEW_ALLOWED": 5, "ROUGHLY_NEAR": 5, "COMPARED": 5}.items():
        monkeypatch.setattr(f"searchsite.search.vectors.meaning.{name}", value)
    answers = []
    for hidden in (30, 150):
        install(hidden, 2, ORBWEAVE_EMBEDDINGS=embedding_server.url, ORBWEAVE_EMBEDDINGS_MODEL="tiny")
        embed()
        answer = engine.search("layoff kelpie otterhound mergers", mend=False, viewer=ANN)
        assert answer.by_meaning
        answers.append({each.url: each.score for each in answer.results})
    assert answers[0] == pytest.approx(answers[1], rel=1e-4)
