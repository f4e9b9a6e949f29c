import pytest

from searchsite.text.urls.scope import EXCLUDED, NOT_INCLUDED, OUT_OF_SCOPE, Rules, matches_glob

SEED = "https://www.example.co.uk/docs/index.html"


@pytest.mark.parametrize(
    ("url", "scopes"),
    [
        ("http://www.example.co.uk/docs/a/b", "path host domain web"),
        ("https://www.example.co.uk/docs", "path host domain web"),
        ("https://www.example.co.uk/docs-old/", "host domain web"),
        ("https://www.example.co.uk:8443/docs/", "domain web"),
        ("https://blog.example.co.uk/", "domain web"),
        ("https://other.co.uk/", "web"),
        ("https://www.example.co.uk.example.org/docs/", "web"),
    ],
)
def test_each_scope_takes_in_more(url, scopes):
    taken = [scope for scope in ("path", "host", "domain", "web") if not Rules(SEED, scope=scope).refusal(url)]
    assert taken == scopes.split()


def test_sites_on_a_shared_host_are_different_domains():
    assert Rules("https://ann.github.io/", scope="domain").refusal("https://bob.github.io/") == OUT_OF_SCOPE


@pytest.mark.parametrize(
    ("seed", "landing", "folder"),
    [("/docs", "/docs/", "/docs/"), ("/", "/en/start", "/"), ("/latest/", "/v2/index.html", "/v2/")],
)
def test_the_folder_follows_a_redirect_unless_that_leads_into_it(seed, landing, folder):
    assert Rules(f"http://example.org{seed}", f"https://example.org{landing}").folder == folder


@pytest.mark.parametrize("glob", ["*/café/*", "/caf%C3%A9/*", "example.org/*", "https://*?print=1"])
def test_a_glob_may_name_a_url_a_host_or_a_path(glob):
    assert matches_glob("https://example.org/caf%C3%A9/menu?print=1", (glob,))
    assert not matches_glob("https://example.com/cafe/menu-print=1", (glob,))


def test_exclude_wins_over_include_and_neither_refuses_the_seed():
    rules = Rules("https://example.org/", include=("/docs/*",), exclude=("*.pdf",))
    verdicts = [rules.refusal(f"https://example.org{path}") for path in ("/", "/docs/a", "/docs/a.pdf", "/blog")]
    assert verdicts == ["", "", EXCLUDED, NOT_INCLUDED]
