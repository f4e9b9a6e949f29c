import random
from dataclasses import replace

import pytest

from searchsite.corpus.models import Site
from searchsite.corpus.viewers import STRANGER
from searchsite.search.backends import backend
from searchsite.search.backends.interface import Search
from searchsite.search.backends.queries import Term, among, filtered
from searchsite.search.indexing.viewer_reader import ViewerReader
from tests.search.backends.test_contract import FIRST, entry


def test_a_search_finds_just_what_the_visible_pages_give(orbweave):
    """Also where the hidden pages have all the best hits, or share a group with a visible one."""
    public, hidden = Site.objects.create(seed="https://a.org/"), Site.objects.create(seed="https://b.org/", visible="x")
    chance, entries, visible = random.Random(1), [], []
    for n in range(1, 301):
        site = hidden if n % 2 else public
        words = ["kelp"] * chance.randint(1, 9) + ["otter"] * (20 if site == hidden else chance.randint(0, 2))
        group = n - n % 3 if n > 3 else n
        entries.append(entry(n, " ".join(words), site_id=site.id, group=group, is_grouped=True))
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

    found = ViewerReader(whole, STRANGER).search(*searches)
    for own, other in zip(found, expected, strict=True):  # the IDFs differ, and so all scores by one factor
        assert replace(own, scores=[]) == replace(other, scores=[])
        assert [score / own.scores[0] for score in own.scores] == pytest.approx(
            [score / other.scores[0] for score in other.scores], rel=1e-5
        )


def test_passages_are_those_of_visible_pages_whatever_was_found_before(orbweave):
    sites = [Site.objects.create(seed="https://a.org/"), Site.objects.create(seed="https://b.org/", visible="x")]
    keys = {n: sites[n % 2].id for n in (1, 2, 3, 4)}
    entries = [entry(n, "kelp otter" if n < 3 else "kelp", site_id=k) for n, k in keys.items()]
    backend().rebuild(entries, FIRST)

    def pages_with_passages(reader):
        return sorted(hit.url_id for hit in reader.passages(list(keys), {"kelp": 1}))

    reader = ViewerReader(backend().reader(), STRANGER)
    assert reader.search(Search(Term("text", "otter"), 9))[0].ids == [2]
    assert pages_with_passages(reader) == [2, 4]

    Site.objects.filter(id=sites[0].id).update(visible="x")
    assert pages_with_passages(ViewerReader(backend().reader(), STRANGER)) == []
