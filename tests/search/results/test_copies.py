import pytest

from searchsite.search import engine
from searchsite.search.query.parser import parse
from searchsite.text.ids import stable_id
from searchsite.text.urls.locales import language_named_by
from tests.support.corpus import ORIGIN, store
from tests.support.installation import path_of
from tests.support.web_server import page_html

LONG = " ".join(f"word{n}" for n in range(3000))
PAGES = {
    "/limits": {"body": f"Send requests every minute. {LONG}", "title": "Limits", "seed": ""},
    "/mirror/limits": {"body": f"Send requests every minute. {LONG} Mirrored nightly.", "title": "Limits", "seed": ""},
    "/other": {"body": "More requests."},
}


def shown(query, **options):
    return [path_of(result.url) for result in engine.search(query, mend=False, **options).results]


def same_page(head=""):
    return page_html("one text", f"nftables {LONG[:2000]}", title="Firewall", head=head)


@pytest.mark.parametrize("sort", ["best", "hits", "tfidf", "newest"])
def test_filters_and_words_choose_the_copy_in_every_order(library, sort):
    assert shown("minute", sort=sort) == shown("minute -nightly", sort=sort) == ["/limits"]
    for query in ("minute nightly", f"minute site:{ORIGIN}/mirror/", f"minute -site:{ORIGIN}/limits"):
        assert shown(query, sort=sort) == ["/mirror/limits"], query
    answer = engine.search("requests", sort=sort, facets=True)
    assert (answer.total, len(answer.results), answer.facets["kind"]) == (2, 2, {"html": 2})


def test_a_copy_is_shown_with_its_own_text_and_lists_the_others(library):
    [result] = engine.search("nightly").results
    assert ("Mirrored nightly" in result.snippet, result.also) == (True, [f"{ORIGIN}/limits"])
    assert engine.matching_ids(parse("minute"), 10) == [stable_id(f"{ORIGIN}/limits")]


def test_an_untranslated_page_is_shown_in_the_visitors_language_or_else_in_its_own(orbweave):
    store({f"/{folder}/firewall": same_page() for folder in ("da-DK", "en-US", "sv-SE")})
    assert shown("nftables") == shown("nftables", languages=["ja"]) == ["/en-US/firewall"]
    assert shown("nftables", languages=["ja", "sv", "da"]) == ["/sv-SE/firewall"]


def test_the_canonical_copy_comes_before_the_visitors_language(orbweave):
    store({"/da/firewall": same_page('<link rel="canonical" href="/the/firewall">'), "/the/firewall": same_page()})
    assert shown("nftables", languages=["da"]) == ["/the/firewall"]


def test_of_equal_copies_the_one_that_links_call_so_is_shown(orbweave):
    store({"/fw": same_page(), "/firewall": same_page(), "/": page_html("/", links=[("/firewall", "nftables")])})
    assert ("/firewall" in shown("nftables"), shown("word7")) == (True, ["/fw"])


def test_many_copies_crowd_no_other_page_out(orbweave):
    store({f"/copy/{n}": same_page() for n in range(150)} | {"/long": page_html("long", f"{LONG} nftables {LONG}")})
    assert (len(shown("nftables")), engine.search("nftables").total) == (2, 2)


@pytest.mark.parametrize(
    ("url", "language"),
    [
        ("https://example.org/pt-BR/a.html", "pt"),
        ("https://example.org/js/de/a", "de"),
        ("https://example.org/a.da.html", "da"),
        ("https://de.example.org/a?lang=da", "da"),
        ("https://de.example.org/a", "de"),
        ("https://example.de/design/", ""),
    ],
)
def test_the_language_that_a_url_names(url, language):
    assert language_named_by(url, {"pt", "de", "da"}) == language
