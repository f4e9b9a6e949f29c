import random
from math import inf

import pytest

from searchsite.search import engine
from searchsite.search.ranking import contenders, orders
from searchsite.search.ranking.word_counts import counts_of_each
from tests.support.web_server import filler

WORDS = ("lynx", "ibis", "newt")


def page(number):
    chance = random.Random(number)
    words = [word for word in WORDS for _ in range(int(chance.expovariate(0.25)))]
    links = [f"/elsewhere/{n}" for n in range(chance.randrange(30))]
    return {"body": f"{' '.join(words)} {filler(f'page{number}', chance.choice([3, 10, 40, 200]))}", "links": links}


PAGES = {f"/{number}": page(number) for number in range(200)}
PAGES |= {  # a copy that has more of one word than its original
    "/original": {"body": f"{'lynx ' * 30} {filler('same', 300)}"},
    "/copy": {"body": "ibis " * 30, "head": '<link rel="canonical" href="/original">'},
    "/short": {"title": "", "body": "lynx"},
}


@pytest.mark.parametrize("sort", ["hits", "tfidf"])
def test_the_best_are_those_of_reading_every_page_though_fewer_are_read(library, monkeypatch, sort):
    read = []

    def counting(*arguments, **options):
        found = counts_of_each(*arguments, **options)
        read.extend(page for pages in found.values() for page in pages)
        return found

    def answers(few_pages):
        monkeypatch.setattr(orders, "FEW_PAGES", few_pages)
        read.clear()
        queries = ["lynx", "lynx ibis", "lynx ibis newt", "lynx -newt", "+ibis newt", "lynx walrus"]
        pages = [engine.search(query, sort=sort, offset=offset, mend=False) for query in queries for offset in (0, 15)]
        return [[(each.url, each.score, each.parts) for each in page.results] for page in pages], len(read)

    monkeypatch.setattr(orders, "counts_of_each", counting)
    monkeypatch.setattr(contenders, "FIRST_ROUND", 4)
    monkeypatch.setattr(engine, "TIES_AT_THE_END", 3)
    (expected, all_read), (found, fewer_read) = answers(inf), answers(0)

    assert all(expected)
    assert found == expected
    assert fewer_read < all_read / 2
