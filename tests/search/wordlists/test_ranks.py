import random
import re
from math import log1p

import pytest

from searchsite.corpus.models import Host, Url, Word, WordUrl
from searchsite.corpus.wordlists import dictionary, reranking
from searchsite.corpus.writing.writer import PageWriter
from searchsite.search import refresh
from searchsite.search.wordlists import refill
from tests.support.corpus import ORIGIN, store

VOCABULARY = ["otter", "heron", "sea", "lion", "crème", "kelp", "the"]


def random_page(chance, path):
    """Short, so that many ranks tie. The title keeps pages from being copies."""
    words = [chance.choice([str.lower, str.upper])(word) for word in chance.choices(VOCABULARY, k=chance.randint(1, 5))]
    links = "".join(f'<a href="/child/{n}"></a>' for n in range(chance.randint(0, 2)))
    return f"<title>{path[1:]}</title><p>{' '.join(words)}</p>{links}"


def brute_force(pages, entry, size):
    ranked = []
    for path, html in pages.items():
        text = re.sub("<[^>]*>", " ", html).lower()
        if matches := len(re.findall(rf"\b{entry}\b", text)):
            rank = log1p(matches) + 0.1 * log1p(html.count("<a ")) + 2 * (matches / len(text.split()))
            ranked.append((-rank, ORIGIN + path, matches))
    return [(url, matches, pytest.approx(-rank)) for rank, url, matches in sorted(ranked)[:size]]


def stored(entry):
    ranks = WordUrl.objects.filter(word=dictionary.word_id(entry)).values_list("url__address", "matches", "rank")
    return sorted(ranks, key=lambda row: (-row[2], row[0]))


@pytest.mark.parametrize("seed", range(2))
def test_each_word_keeps_its_best_pages_whatever_comes_changes_and_goes(on_each_database, seed):
    on_each_database.set(pages_per_word=3)
    chance, pages = random.Random(seed), {}
    writers = [PageWriter(), PageWriter()]  # as in two processes, each with its own memory of the lists
    entries = VOCABULARY[:-1]
    for step in range(40):
        paths = [f"/p{n}" for n in chance.sample(range(25), chance.randint(1, 5))]
        batch = {path: None if chance.random() < 0.25 else random_page(chance, path) for path in paths}
        pages = {path: html for path, html in (pages | batch).items() if html}
        store(batch, chance.choice(writers), refresh=False)
        if step == 15:
            dictionary.add_words(["sea lion"])
            entries = [*entries, "sea lion"]
        if chance.random() < 0.4 or step == 39:
            refresh.refresh_all()
            assert {entry: stored(entry) for entry in entries} == {e: brute_force(pages, e, 3) for e in entries}
    assert stored("the") == []
    assert Host.objects.get().pages == Url.objects.filter(state="indexed").count() == len(pages)

    refresh.rebuild_all()
    assert {entry: stored(entry) for entry in entries} == {e: brute_force(pages, e, 3) for e in entries}


def test_a_list_limits_what_is_counted_but_not_what_is_found(on_each_database):
    store({"/a": "<p>Crème and a sea lion and a badger.</p><p>Sea</p><p>lion</p>"})
    dictionary.load_list(["crème", "sea lion", "and"])
    refill.refill()

    assert [[row[1] for row in stored(entry)] for entry in ("crème", "sea lion", "and", "badger")] == [
        [1],
        [1],
        [2],
        [],
    ]
    assert sorted(Word.objects.values_list("text", flat=True)) == ["and", "crème", "sea lion"]
    assert on_each_database.search("badger") == ["/a"]


def test_a_word_that_no_page_has_any_more_leaves_the_dictionary(orbweave):
    store({"/a": "<p>ocelot</p>"})
    store({"/a": "<p>raccoon</p>"})
    assert list(Word.objects.values_list("text", flat=True)) == ["raccoon"]


def test_only_visible_text_is_counted(orbweave):
    store({"/a": '<title>Otter</title><meta name=description content=otter><nav>otter</nav><img alt="otter">'})
    assert [row[1] for row in stored("otter")] == [2]


def test_a_page_that_is_written_while_a_rebuild_counts_is_ranked_too(orbweave, monkeypatch):
    def count_then_write(*arguments):
        counted = count(*arguments)
        store({"/late": "<p>otter otter</p>"}, refresh=False)
        return counted

    store({"/early": "<p>otter</p>"})
    count = reranking._count
    monkeypatch.setattr(reranking, "_count", count_then_write)

    refresh.rebuild_all()

    assert [row[0] for row in stored("otter")] == [ORIGIN + "/late", ORIGIN + "/early"]


def test_new_weights_take_hold_with_a_rebuild(orbweave):
    store({"/many": "<p>otter otter</p>", "/linked": '<p>otter</p><a href="/a"></a><a href="/b"></a>'})
    orbweave.set(rank_weights="children=5")
    refresh.rebuild_all()
    assert [row[0] for row in stored("otter")] == [ORIGIN + "/linked", ORIGIN + "/many"]
