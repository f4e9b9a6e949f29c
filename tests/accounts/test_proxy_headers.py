from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.db import connection

from searchsite.accounts.viewers import viewer_for
from searchsite.config import read_config
from searchsite.errors import InputError
from searchsite.process import deferred_writes, write_turns
from searchsite.web.viewers import viewer_of
from tests.web.test_busy_database import writer
from tests.web.visitors import PASSWORD, main_text, visitor

PROXY = {"trusted_proxy": "127.0.0.1", "user_header": "X-User", "groups_header": "X-Groups"}


@pytest.fixture
def proxied(orbweave):
    return orbweave.set(**PROXY)


def seen_as(name, groups="", client=None):
    """The username and the groups that a request with these headers has."""
    request = (client or visitor()).get("/help", headers={"X-User": name, "X-Groups": groups}).wsgi_request
    return request.user.username, set(viewer_of(request).groups)


def test_an_account_is_made_on_first_sight_and_its_groups_follow_each_request(proxied):
    assert seen_as("ada", "hr, sales,,") == ("ada", {"hr", "sales"})
    assert seen_as("ada", '"Sales, EMEA", /hr') == ("ada", {"Sales, EMEA", "/hr"})
    assert seen_as("ada", "Bücher".encode().decode("latin-1")) == ("ada", {"Bücher"})

    ada = User.objects.get()
    assert ([group.name for group in ada.groups.all()], ada.has_usable_password()) == (["Bücher"], False)
    assert seen_as("ada") == ("ada", set())
    assert "Sign out" not in visitor().get("/", headers={"X-User": "ada"}).text


def test_a_browsers_first_requests_make_one_account(on_each_database):
    on_each_database.set(**PROXY)

    def first_request(_):
        with closing(connection):
            return seen_as("ada", "hr")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(first_request, range(4))) == [("ada", {"hr"})] * 4
    assert (deferred_writes.flush(30), User.objects.count()) == (0, 1)


def test_nobody_else_is_believed(proxied):
    assert seen_as("ada", "hr", visitor("127.0.0.2")) == ("", set())
    proxied.set(trusted_proxy="")
    assert seen_as("ada", "hr") == ("", set())
    assert not User.objects.exists()


def test_a_header_takes_a_prepared_account_but_none_with_a_password(proxied):
    User.objects.create_superuser("admin", password=PASSWORD)
    User.objects.create_user("prepared")

    assert [seen_as(name)[0] for name in ("admin", "Admin", "prepared")] == ["admin-2", "Admin-3", "prepared"]


def test_a_local_sign_in_holds_until_the_proxy_names_someone_else(proxied):
    User.objects.create_user("local", password=PASSWORD)
    browser = visitor()

    browser.post("/accounts/login/", {"username": "local", "password": PASSWORD}, headers={"X-User": "ada"})

    assert [seen_as(name, client=browser)[0] for name in ("ada", "", "bob")] == ["local", "local", "bob"]


def test_an_inactive_account_and_a_malformed_name_are_refused(proxied):
    seen_as("ada", "hr")
    User.objects.update(is_active=False)

    assert seen_as("ada", "hr") == ("", set())
    assert {visitor().get("/", headers={"X-User": name}).status_code for name in ("a\0b", "a" * 256)} == {400}


def test_a_busy_database_delays_no_change_of_groups(proxied, monkeypatch):
    monkeypatch.setattr(write_turns, "SECONDS_TO_WAIT", 0.1)
    seen_as("ada", "hr")

    with writer():
        assert seen_as("ada", "sales") == ("ada", {"sales"})
        assert viewer_for(User.objects.get(username="ada")).groups == {"sales"}  # as her tokens and feeds see it
        assert visitor().get("/help", headers={"X-User": "new"}).status_code == 503

    assert deferred_writes.flush(30) == 0
    assert [group.name for group in User.objects.get(username="ada").groups.all()] == ["sales"]
    assert "signed in as new" in main_text(visitor().get("/preferences", headers={"X-User": "new"}))


@pytest.mark.parametrize(
    "settings",
    [
        {"USER_HEADER": "REMOTE_USER"},
        {"GROUPS_HEADER": "X-Groups"},
        {"OIDC_ISSUER": "https://login.example.org"},
        {"OIDC_ISSUER": "https://login.example.org/.well-known/openid-configuration", "OIDC_CLIENT_ID": "search"},
        {"PUBLIC_URL": "https://example.org/a/../b"},
        {"LOGO": "/etc/logo.pdf"},
    ],
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        read_config({f"ORBWEAVE_{name}": value for name, value in settings.items()})
