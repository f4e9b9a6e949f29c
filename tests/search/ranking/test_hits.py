import random

from django.db import connection
from django.test.utils import CaptureQueriesContext

from searchsite.config import config
from searchsite.corpus.viewers import STRANGER
from searchsite.search import engine
from searchsite.search.indexing.opening import with_index
from searchsite.search.query.parser import parse
from searchsite.search.ranking.hits import Hit, in_order, with_pages
from searchsite.text.ids import stable_id
from tests.support.corpus import ORIGIN

PAGES = {f"/{n}": {"body": "otter " * (n + 1) + f"kelp{n}"} for n in range(9)}


def test_a_stage_before_paging_can_rescore_hits_by_their_text(library):
    def first_urls(reader):
        query, weights = engine.understand(parse("otter"), reader, mend=True, by_meaning=False), config().search_weights
        scored = engine.rescore(engine.retrieve(query, reader, "best", 1, weights), query, reader, "best", weights)
        read = with_pages(scored, STRANGER, parse("otter"))
        by_text = [hit._replace(score=float("kelp0" in hit.page.text.document.main_text())) for hit in read]
        return [
            engine.present(engine.page(hits, query, 0, 1), query, reader, (), STRANGER)[0].url
            for hits in (by_text, scored)
        ]

    assert with_index(first_urls) == [f"{ORIGIN}/0", f"{ORIGIN}/8"]


def test_a_hits_page_is_read_once_and_one_that_is_gone_is_left_out(library):
    read = with_pages([Hit(stable_id(ORIGIN + path)) for path in ("/2", "/gone", "/1")], STRANGER, parse("otter"))
    assert [hit.page.address for hit in read] == [f"{ORIGIN}/2", f"{ORIGIN}/1"]
    with CaptureQueriesContext(connection) as queries:
        assert with_pages(read, STRANGER, parse("otter")) == read
    assert len(queries) == 0


def test_every_slice_is_by_score_and_then_by_url(library):
    chance = random.Random(0)
    for _ in range(50):
        scores = {ORIGIN + path: chance.randrange(4) for path in chance.sample(list(PAGES), len(PAGES))}
        start, end = sorted(chance.choices(range(11), k=2))
        expected = sorted(scores, key=lambda url: (-scores[url], url))[start:end]
        hits = in_order([Hit(stable_id(url), score) for url, score in scores.items()], start, end)
        assert [hit.url_id for hit in hits] == list(map(stable_id, expected))
