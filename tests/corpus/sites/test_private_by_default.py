import urllib.request
from pathlib import Path

import pytest

from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import CREDENTIALS
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.options import PARSERS
from searchsite.corpus.sites.seeds import Seed, read_seeds
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.search import engine

SEED = "https://example.org/"


def remember(seed=SEED, **options):
    form = {"login": options["login_as"] and f"{seed}login"} if "login_as" in options else {}
    return registry.remember([Seed(seed)], None, options | form)[0]


@pytest.mark.parametrize("name", CREDENTIALS)
def test_credentials_make_a_site_private_until_someone_says_who_may_see_it(orbweave, name):
    assert remember("https://new.example/", **{name: "env:A"}).visible == "private"
    assert remember().visible == "public"
    assert remember(**{name: "env:A"}).visible == "private"
    assert remember(**{name: ""}).visible == "private"
    assert remember(visible="public").visible == "public"
    assert remember(**{name: "env:B"}).visible == "public"


def test_a_seed_tables_rows_each_get_their_own_default(orbweave, tmp_path):
    rows = "url,cookie,visible\nhttps://a.example/,,\nhttps://b.example/,a=b,\nhttps://c.example/,a=b,public\n"
    (file := tmp_path / "seeds.csv").write_text(rows + "https://ann:pw@d.example/,,")
    sites = registry.remember(read_seeds(str(file)), None, {})
    assert [site.visible for site in sites] == ["public", "private", "public", "private"]


@pytest.mark.parametrize(("chosen", "visible"), [({}, "private"), ({"visible": "public"}, "public")])
def test_a_site_that_takes_over_credentials_takes_over_the_choice_too(orbweave, chosen, visible):
    shared = registry.options_to_share(remember(auth="a:b", **chosen), SEED + "page")
    assert remember(SEED + "page", **shared).visible == visible


def test_private_is_no_groups_name_unless_it_is_in_quotes():
    member = Viewer(signed_in=True, groups=frozenset({"private"}))
    assert [member.may_see(PARSERS["visible"](text)) for text in ("private", '"private"')] == [False, True]


@pytest.mark.parametrize("inner", [False, True])
def test_what_credentials_open_for_one_lookup_is_private(orbweave, site, inner):
    site.page("/hr/", "otter")
    site.page("/", links=["/hr/"])
    remember(site.url())

    ended = orbweave.crawl("ondemand", word="otter", cookie="a=b", seeds=site.url("/hr/") if inner else None)

    assert "is private, because" in ended.out
    assert (engine.search("otter", viewer=OPERATOR).total, orbweave.search("otter")) == (1, [])
    assert Site.objects.get(seed=site.url()).visible == ("public" if inner else "private")


def test_a_spider_says_what_it_changes_in_a_known_site(orbweave, site):
    site.page("/", "otter")
    remember(site.url(), exclude="/hr/*", delay=0)

    said = orbweave.crawl(exclude="/old/*", cookie="id=hunter2").out

    assert said.splitlines()[1:4] == [
        '    exclude: "/hr/*" -> "/old/*"',
        '    cookie: "" -> (secret)',
        '    visible: "public" -> "private"',
    ]
    assert orbweave.search("otter") == []


def test_serve_leads_to_the_results_and_shows_the_password_in_no_command_line(orbweave, site):
    site.page("/", "otter")
    server = orbweave.serve("--no-crawls", f"http://ann:hunter2@{site.host}/", forked=False)

    greeting = server.output()[0]

    assert "is private, because" in greeting
    assert "and see your results, open this link" in greeting
    with urllib.request.urlopen(orbweave.origin) as home:
        assert b"to search what is open to you" in home.read()
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    assert children
    assert not any(b"hunter2" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in (server.pid, *children))
