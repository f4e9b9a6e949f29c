from itertools import permutations

import pytest

from searchsite.corpus.models import Host, Url
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import filler

STORY = f"<p>koala {filler('story', 200)}</p>"


def page(body, title="Koalas", head=""):
    return f"<title>{title}</title>{head}{body}"


def results(orbweave, query="koala"):
    found = orbweave.api("search", q=query)["results"]
    return sorted(
        (each["url"].removeprefix(ORIGIN), [url.removeprefix(ORIGIN) for url in each["also"]]) for each in found
    )


@pytest.mark.parametrize("order", list(permutations(["/a", "/print/a", "/mirror/of/a"])))
def test_copies_make_one_result_in_whatever_order_they_come(orbweave, order):
    pages = {
        "/a": page(STORY),
        "/print/a": page(STORY + "Printed on Tuesday", "Koalas (print)"),
        "/mirror/of/a": page(STORY),
    }
    for path in order:
        store({path: pages[path]})

    assert results(orbweave) == [("/a", ["/mirror/of/a", "/print/a"])]
    assert results(orbweave, "tuesday") == [("/print/a", ["/a", "/mirror/of/a"])]
    assert [each["url"] for each in orbweave.api("words/koala")["pages"]] == [ORIGIN + "/a"]
    assert orbweave.api("stats")["pages"] == 1


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("You get 25 days.", "You get 30 days.", 2),
        ("It opens on Monday.", "It opens on Friday.", 2),
        ("You may park here.", "You may not park here.", 2),
        ("It costs €5.", "It costs $5.", 2),
        ("Gold 3, silver 5.", "Gold 5, silver 3.", 2),
        ("Updated on Monday, it holds 5.", "Updated on Monday, it holds 5. The fee is 9 euros.", 2),
        ("Last updated on 4 March 2025.", "Last updated on 9 May 2026.", 1),
        ("Generated in 0.31 seconds", "Generated in 0.52 seconds", 1),
        ("It opens on Monday.", "It opens on Monday! This is a mirror.", 1),
    ],
)
def test_near_copies_that_differ_in_a_fact_stay_apart(orbweave, one, other, expected):
    store({"/berlin": page(STORY + one), "/paris": page(STORY + other)})
    assert len(results(orbweave)) == expected


def test_a_copy_takes_over_when_the_original_goes_or_changes(on_each_database):
    store(dict.fromkeys(["/a", "/bb", "/ccc"], page(STORY)))
    store({"/a": None})
    assert results(on_each_database) == [("/bb", ["/ccc"])]

    store({"/bb": page("<p>A koala, and other news.</p>")})
    assert results(on_each_database) == [("/bb", []), ("/ccc", [])]
    assert len(on_each_database.api("words/koala")["pages"]) == on_each_database.api("stats")["pages"] == 2


def test_many_copies_in_many_batches_stay_one(orbweave):
    for batch in range(4):
        store({f"/{batch}/{n}": page(STORY) for n in range(40)}, refresh=False)
    assert list(Url.objects.filter(state="indexed").values_list("address", flat=True)) == [ORIGIN + "/0/0"]


def test_pages_that_share_a_template_stay_apart(orbweave):
    store({f"/short/{n}": page(f"<nav>{STORY}</nav><p>Part {n} costs {n} euros.</p>", "Shop") for n in range(5)})
    store({f"/long/{n}": page(f"{STORY}<p>Size {n}.</p>", f"Part {n}") for n in range(5)})
    assert orbweave.api("stats")["pages"] == 10


def test_a_canonical_url_joins_pages_also_in_a_loop(orbweave):
    def naming(path):
        return page(f"<p>koala {filler(path)}</p>", head=f'<link rel="canonical" href="{path}">')

    store({"/x": naming("/the/original"), "/b": naming("/c"), "/c": naming("/b"), "/d": naming("/absent")})
    store({"/the/original": page(STORY)})
    assert results(orbweave) == [("/b", ["/c"]), ("/d", []), ("/the/original", ["/x"])]


@pytest.mark.parametrize("front", ["/", "/docs/", "/docs/index.php"])
def test_a_template_that_names_the_front_page_as_the_original_hides_nothing(orbweave, front):
    head = f'<link rel="canonical" href="{front}">'
    store({path: page(f"<p>koala {filler(path)}</p>", head=head) for path in (front, "/docs/a", "/docs/b")})
    assert len(results(orbweave)) == 3


def test_pages_that_only_named_an_original_part_when_it_goes(orbweave):
    head = '<link rel="canonical" href="/a">'
    store({path: page(f"<p>koala {filler(path)}</p>", head=head) for path in ("/a", "/b", "/c")})
    store({"/a": None})
    assert results(orbweave) == [("/b", []), ("/c", [])]


def test_hosts_count_their_links_to_and_from_others(on_each_database):
    links = '<a href="https://b.example/1">x</a><a href="https://b.example/2">y</a><a href="/own">z</a>'
    store({"/a": links, "https://c.example/": '<a href="https://b.example/1">x</a>'})

    def counts():
        return {
            host.name: (host.hosts_in, host.links_in, host.hosts_out, host.links_out) for host in Host.objects.all()
        }

    assert counts() == {"example.org": (0, 0, 1, 2), "b.example": (2, 3, 0, 0), "c.example": (0, 0, 1, 1)}
    store({"/a": None})
    assert counts() == {"example.org": (0, 0, 0, 0), "b.example": (1, 1, 0, 0), "c.example": (0, 0, 1, 1)}
