import random

from searchsite.corpus.models import Site
from searchsite.corpus.viewers import STRANGER
from searchsite.search.backends import backend
from searchsite.search.backends.interface import Search
from searchsite.search.backends.queries import Term, among, filtered
from searchsite.search.indexing.viewer_reader import ViewerReader
from searchsite.text.ids import stable_id
from tests.search.backends.test_contract import FIRST, entry


def test_a_search_finds_just_what_the_visible_pages_give(orbweave):
    """Also where the hidden pages have all the best hits, or share a group with a visible one."""
    public, hidden = Site.objects.create(seed="https://a.org/"), Site.objects.create(seed="https://b.org/", visible="x")
    chance, entries, visible = random.Random(1), [], []
    for n in range(1, 301):
        site = hidden if n % 2 else public
        words = ["kelp"] * chance.randint(1, 9) + ["otter"] * (20 if site == hidden else chance.randint(0, 2))
        key, group = f"{site.id}/{site.id}", n - n % 3 if n > 3 else n
        grouping = {"group": group, "is_copy": int(n != group), "is_grouped": 1}
        entries.append(entry(n, " ".join(words), sites=key, sites_id=stable_id(key), **grouping))
        visible += [n] * (site == public)
    backend().rebuild(entries, FIRST)
    whole = backend().reader()
    searches = [
        Search(Term("text", word), limit, numbers=("group",), total=total, collapse=collapse)
        for word in ("kelp", "otter", "absent")
        for limit in (1, 10, 300)
        for collapse in (False, True)
        for total in (False, True)
    ]

    expected = whole.search(*(each._replace(query=filtered(each.query, among(visible))) for each in searches))

    assert ViewerReader(whole, STRANGER).search(*searches) == expected
