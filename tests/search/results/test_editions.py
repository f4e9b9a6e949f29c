import random
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import EditionKey, Site, Url
from searchsite.corpus.sites import registry
from searchsite.corpus.states import SiteKind
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.corpus.writing.ingest import ingest
from searchsite.operations.diagnosis.result_position import place_of
from searchsite.search import engine
from searchsite.search.refresh import refresh_all
from searchsite.search.results.similar import similar_to
from searchsite.text.analysis.versions import standing
from searchsite.text.ids import stable_id
from searchsite.text.urls.editions import edition_address
from tests.search.backends.test_contract import BACKENDS
from tests.support.corpus import ORIGIN, outcome_of, store
from tests.support.installation import path_of
from tests.support.web_server import filler


def page(text, title="Limits", seed="limits", lang="en", head=""):
    return f"<html lang={lang}><title>{title}</title>{head}<main><h1>{title}</h1><p>{text}<p>{filler(seed, 200)}</main>"


def alternates(*paths):
    return "".join(f'<link rel=alternate hreflang=x-default href="{path}">' for path in paths)


MANUAL = {
    "/docs/1.0/limits": page("You may send 100 requests a minute, or use a dugong. It speaks TLS 2.0."),
    "/docs/2.0/limits": page("You may make 250 requests a minute."),
    "/docs/latest/limits": page("You may make 500 requests a minute."),
    "/docs/next/limits": page("You may make 900 requests a minute."),
    "/de/docs/latest/limits": page("Erlaubt sind 500 Anfragen je Minute.", "Grenzen", "de", "de"),
    "/docs/1.0/quota": page("The quota is a quota of 5 koalas.", "Quota", "old"),
    "/docs/latest/storage": page("The quota is 9 koalas.", "Storage", "new"),
}


@pytest.fixture(params=BACKENDS)
def on_each_backend(request, new_installation):
    return new_installation(**(request.getfixturevalue("in_opensearch") if request.param == "opensearch" else {}))


def shown(query, **options):
    return [
        path_of(result.url) for result in engine.search(query, **{"mend": False, "mode": "words"} | options).results
    ]


def names(editions):
    return [each.name for each in editions]


def stored_families():
    return set(Url.objects.exclude(family_id=None, version="").values_list("address", "family_id", "version"))


def test_the_current_release_is_shown_unless_the_query_asks_for_another(on_each_backend):
    store(MANUAL)
    expected = {
        "requests": "latest",
        "send requests minute": "latest",  # though 1.0 has more of the words
        "requests next": "latest",
        "requests tls 2.0": "1.0",
        "requests 2.0": "2.0",
        "requests v1": "1.0",
        "requests in version 2": "2.0",
        "requests 2.0.3": "2.0",
        "requests in the next release": "next",
        "requests version:v1.0": "1.0",
        "requests -version:latest": "2.0",
        "requests 100": "1.0",
        "dugong": "1.0",
    }
    assert {query: shown(query) for query in expected} == {q: [f"/docs/{v}/limits"] for q, v in expected.items()}
    for sort in engine.SORTS:
        answer = engine.search("minute", sort=sort, facets=True, mode="words")
        [result] = answer.results
        assert (answer.total, result.version, "500" in result.snippet, result.also) == (1, "latest", True, [])
        assert (names(result.versions), names(result.translations)) == (["2.0", "1.0", "next"], ["de"])
        assert answer.facets["version"] == {"1.0": 1, "2.0": 1, "latest": 1, "next": 1}
    assert engine.search("requests 1.0").missing == []
    assert shown("quota koalas") == ["/docs/latest/storage", "/docs/1.0/quota"]
    assert shown("quota koalas 1.0") == ["/docs/1.0/quota", "/docs/latest/storage"]
    assert place_of(f"{ORIGIN}/docs/2.0/limits", "minute").position == 1
    assert "limits" not in " ".join(each.url for each in similar_to(f"{ORIGIN}/docs/2.0/limits"))


def test_a_translation_is_chosen_by_the_query_and_else_by_the_browser(on_each_backend):
    both = alternates("/setup", "/einrichtung")
    store({
        "/setup": page("How to run Kubernetes.", "Setup", head=both),
        "/einrichtung": page("Wie man Kubernetes startet.", "Einrichtung", "de", "de", both),
        **{f"/{each}/price": page(f"Wombat {each}", seed=each, lang=each) for each in ("en-GB", "en-US", "fr")},
    })  # fmt: skip
    assert shown("kubernetes") == shown("run kubernetes", languages=["de"]) == ["/setup"]
    assert shown("what is kubernetes", languages=["de"]) == shown("kubernetes lang:en", languages=["de"]) == ["/setup"]
    assert shown("kubernetes", languages=["ja", "de"]) == shown("kubernetes startet") == ["/einrichtung"]
    assert shown("warum kubernetes", languages=["en"]) == ["/einrichtung"]
    assert shown("wombat", languages=["en-us", "en", "fr"]) == ["/en-US/price"]


def test_a_hidden_edition_is_not_shown_offered_or_counted(on_each_backend):
    registry.add(Site(seed=f"{ORIGIN}/", kind=SiteKind.OWNER))
    outcomes = [outcome_of(path, html) for path, html in MANUAL.items()]
    for outcome in outcomes:
        outcome.readers = ["user:ann"] if "latest" in outcome.url else None
    with writing():
        ingest(outcomes)
    refresh_all()
    answer = engine.search("minute", facets=True, languages=["de"], mode="words")
    [result] = answer.results
    assert (result.version, names(result.versions), list(result.translations)) == ("2.0", ["1.0", "next"], [])
    assert (set(answer.facets["version"]), set(answer.facets["lang"])) == ({"1.0", "2.0", "next"}, {"en"})
    assert "other_release" not in result.factors
    for viewer in (OPERATOR, Viewer(name="ann")):
        assert shown("minute", viewer=viewer, languages=["de"]) == ["/de/docs/latest/limits"]


def test_the_api_and_the_page_offer_the_others(orbweave):
    store(MANUAL)
    old = {"name": "2.0", "url": f"{ORIGIN}/docs/2.0/limits", "link": f"{ORIGIN}/docs/2.0/limits"}
    for result in (orbweave.api("search", q="minute")["results"][0], orbweave.api("instant", q="minute")["pages"][0]):
        assert (result["version"], result["versions"][0], len(result["translations"])) == ("latest", old, 1)


@pytest.mark.parametrize(
    "paths",
    [
        ("/docs/setup", "/docs/2.x/setup", "/docs/next/setup"),
        ("/en/stable/setup", "/en/latest/setup", "/en/4.2/setup"),
        ("/pg/current/setup", "/pg/15/setup", "/pg/9.6/setup"),
        ("/api/v10/setup", "/api/v9/setup", "/api/v11-beta/setup"),
        ("/kite-1.10/setup", "/kite-1.9/setup"),
        ("/setup?version=2", "/setup?version=1"),
        ("https://v2.example.org/setup", "https://v1.example.org/setup"),
    ],
)
def test_manuals_as_they_are_laid_out(orbweave, paths):
    store({path: page(f"A koala waits {n} seconds.") for n, path in enumerate(paths)})
    [result] = engine.search("koala", mode="words").results
    assert (result.url.removeprefix(ORIGIN), len(result.versions)) == (paths[0], len(paths) - 1)


def test_a_version_that_others_name_as_canonical_is_current_and_none_is_listed_as_its_copy(orbweave):
    head = "<link rel=canonical href=/2.0/setup>"
    store({f"/{n}.0/setup": page(f"A koala waits {n} seconds.", head=head) for n in (1, 2, 3)})
    [result] = engine.search("koala", mode="words").results
    assert (result.version, names(result.versions), result.also) == ("2.0", ["3.0", "1.0"], [])


def test_pages_may_declare_their_versions(orbweave):
    outcomes = [outcome_of(f"/{name}", page(f"A koala waits {name}.")) for name in ("a", "b")]
    outcomes[0].document.version, outcomes[1].document.version = "1.9", "1.10"
    with writing():
        ingest(outcomes)
    refresh_all()
    assert (shown("koala"), shown("koala 1.9"), shown("koala version:1.9")) == (["/b"], ["/a"], ["/a"])


def test_what_only_looks_like_an_edition_stays_apart(orbweave):
    pages = {
        **{f"/{each}/contact": page("koala", "Contact", each) for each in ("it", "hr")},
        **{f"/shop/{n}/reviews": page(f"koala {n}", "Reviews") for n in (12, 13)},
        **{f"/releases/{n}/notes": page("koala", f"Release {n}", n) for n in ("1.0", "1.1")},
        **{f"/chapter/{n}/exercises": page("koala", "Exercises", n) for n in ("2.1", "2.2")},
        **{f"{each}/welcome": page("koala", "Welcome", f"w{each}") for each in ("", "/dev", "/main")},
        **{f"/{each}": page("koala", each, each, head=alternates("/home")) for each in ("one", "two", "home")},
    }
    store(pages)
    assert sorted(shown("koala", limit=50)) == sorted(pages)


def test_families_do_not_depend_on_the_order_of_writing(on_each_database):
    store(MANUAL)
    expected, chance = stored_families(), random.Random(1)
    for path in chance.sample(list(MANUAL), len(MANUAL)):
        store({path: None}, refresh=False)
    assert stored_families() == set()
    for path in chance.sample(list(MANUAL), len(MANUAL)):
        store({path: MANUAL[path]}, refresh=False)
    refresh_all()
    assert stored_families() == expected
    store({"/docs/latest/limits": None})
    assert shown("requests") == ["/docs/2.0/limits"]


def test_an_upgrade_finds_the_editions_and_parts_copies_that_differ(orbweave):
    store(MANUAL)
    expected, keys = stored_families(), EditionKey.objects.count()
    copies = Url.objects.filter(address__regex="org/docs/(2.0|latest)/limits")
    copies.update(state="duplicate", target=stable_id(f"{ORIGIN}/docs/1.0/limits"))
    Url.objects.update(family_id=None, version="")
    EditionKey.objects.all().delete()
    for operation in import_module("searchsite.corpus.migrations.0019_fill_editions").Migration.operations:
        operation.code(apps, SimpleNamespace(connection=connection))
    assert (stored_families(), EditionKey.objects.count()) == (expected, keys)
    assert set(copies.values_list("state", "target")) == {("indexed", None)}


def test_versions_are_ordered_as_releases_are():
    rising = ["main", "4.0-rc1", "0.9", "v2", "2.9", "2.10", "3.12", "3", "", "latest", "stable"]
    assert sorted(random.Random(1).sample(rising, len(rising)), key=standing) == rising


@pytest.mark.parametrize(
    "path", ["/2024/03/04/story", "/doi/10.1000/182", "/abs/2301.12345/v", "/issues/7", "/page/2/"]
)
def test_other_numbers_are_no_versions(path):
    assert edition_address(ORIGIN + path).version == ""
