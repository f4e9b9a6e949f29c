"""Options that cannot work are refused wherever they are given, in the names that stand on the screen."""

import pytest

from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.errors import InputError
from searchsite.web.dashboard.crawl_form import FOLDED
from tests.operations.test_sites_file import run
from tests.web.dashboard.test_admin import SITE_FORM, SITES
from tests.web.pages import idle_site
from tests.web.visitors import elements, operator, texts

SEED, LOGIN = "http://127.0.0.1:9/", "http://127.0.0.1:9/in"


@pytest.mark.parametrize(
    ("given", "field", "error"),
    [
        ({"login": LOGIN}, "login_as", "has “Sign-in form”, so it needs “Sign in as” too"),
        ({"login_as": "ann:hush"}, "login", "has “Sign in as”, so it needs “Sign-in form” too"),
        ({"login": LOGIN, "login_as": "ann:"}, "login_as", "“Sign in as” needs the password"),
        ({"login": "in", "login_as": "ann:hush"}, "login", "“Sign-in form” must be the URL"),
        ({"auth": "ann"}, "auth", "“Basic auth or account” must look like"),
        ({"content": "main["}, "content", "“Main text” must be CSS"),
        ({"branch": "main"}, "branch", "“Git branch” has no effect"),
        ({"seed": "s3://bucket"}, "auth", "Give the source its “Basic auth or account”"),
        ({"seed": "push:desk", "login": LOGIN, "login_as": "a:b"}, "login", "“Sign-in form” has no effect"),
    ],
)
def test_both_forms_refuse_at_the_field_and_by_its_label(orbweave, given, field, error):
    client = operator()

    for address, opened in (("/dashboard", "details[open]"), (f"{SITES}add/", "")):
        page = client.post(address, SITE_FORM | {"seed": SEED} | given)

        assert error in texts(page, f"{opened} #id_{field}_error")[0]
    assert not Site.objects.exists()


@pytest.mark.parametrize(("given", "missing"), [(("login", LOGIN), "login_as"), (("login_as", "a:b"), "login")])
def test_the_terminal_and_the_file_refuse_half_a_sign_in(orbweave, tmp_path, given, missing):
    file = tmp_path / "sites.toml"
    file.write_text(f'[[site]]\nseed = "{SEED}"\n{given[0]} = "{given[1]}"')
    calls = [("add", SEED, f"--{given[0]}", given[1]), ("apply", str(file)), ("apply", str(file), "--dry-run")]

    for known in (False, True):
        for call in calls:
            with pytest.raises(InputError, match=f"needs `{missing}` too"):
                run(*call)
        assert list(Site.objects.values_list("login", "login_as")) == [("", "")] * known
        run("add", SEED)


def test_a_stored_half_can_be_completed_or_left_but_a_whole_one_is_not_halved(orbweave):
    site = registry.change(idle_site(login=LOGIN), {"depth": 1})
    registry.change(site, {"login_as": "ann:hush"})

    with pytest.raises(InputError, match="needs `login` too"):
        registry.change(site, {"login": ""})
    assert not registry.change(site, {"login": "", "login_as": ""}).has_credentials


def test_the_crawl_form_keeps_its_passwords_after_an_error_elsewhere(orbweave):
    secrets = {"login_as": "ann:hush", "auth": "bob:hush"}

    page = operator().post("/dashboard", {"seed": SEED, "depth": -1, "login": LOGIN} | secrets)

    kept = {each.attributes["name"]: each.attributes["value"] for each in elements(page, "[type=password]")}
    assert (kept, "no-store" in page["Cache-Control"]) == (secrets, True)
    assert tuple(each.attributes["name"] for each in elements(page, "fieldset.options:has(legend) [name]")) == FOLDED
