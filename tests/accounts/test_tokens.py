import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from searchsite.accounts import tokens
from searchsite.accounts.models import ReadingToken, Search
from searchsite.errors import InputError
from tests.web.pages import idle_site, store_shore
from tests.web.visitors import elements, main_text, operator, routes, signed_in, visitor

CLOSED = ("/admin", "/accounts", "/dashboard", "/history", "/watches", "/preferences", "/setup")


def program_of(user, **options):
    token, secret = tokens.prepare(user)
    token.save()
    return visitor(headers={"Authorization": f"Bearer {secret}"}, **options)


def bearing(secret):
    return visitor(headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_says_when_it_was_used_and_can_be_revoked(orbweave):
    orbweave.set(login_required="on")
    ada, bob = signed_in(), signed_in("bob")

    secret = elements(ada.post("/accounts/tokens/", {"label": "<b>bot"}, follow=True), "#secret")[0].attributes["value"]

    page = ada.get("/accounts/tokens/")
    assert secret not in page.text + str(list(ReadingToken.objects.values()))
    assert "<b>bot" in main_text(page)
    assert "Never" in main_text(page)
    assert bearing(secret).get("/api/stats").status_code == 200
    assert "Never" not in main_text(ada.get("/accounts/tokens/"))

    revoke = elements(page, "td form")[0].attributes["action"]
    bob.post(revoke)
    assert bearing(secret).get("/api/stats").status_code == 200
    ada.post(revoke)
    assert bearing(secret).get("/api/stats").status_code == 401


def test_a_token_reads_but_opens_no_account_and_leaves_no_history(orbweave):
    store_shore()
    idle_site(id=99)
    orbweave.set(login_required="on")
    program = program_of(operator().user)

    for route in ("/", "/search", "/api/search", "/words/otter", "/news/feed", "/api/suggest"):
        response = program.get(route, {"q": "otter"})
        assert (response.status_code, "private" in response["Cache-Control"]) == (200, True), route
    for route in routes():
        if route.startswith(CLOSED):
            assert program.get(route).status_code == program.post(route).status_code == 403, route
    assert not Search.objects.exists()
    assert program.post("/api/lookups", {"word": "walrus"}).status_code == 202


@pytest.mark.parametrize("secret", ["wrong", "", "\xff\0"])
def test_a_wrong_token_gets_401_even_beside_a_session(orbweave, secret):
    ada = signed_in()

    for route in ("/api/search", "/search", "/news/feed"):
        response = ada.get(route, headers={"Authorization": f"bearer {secret}"})
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_dies_with_its_account_and_cannot_push(orbweave):
    program = program_of(User.objects.create_user("ada"))
    assert program.get("/api/stats").status_code == 200
    assert program.post("/api/sites/push", b"{}", "application/json").status_code == 401

    User.objects.update(is_active=False)

    assert program.get("/api/stats").status_code == 401


def test_the_commands(orbweave, capsys):
    User.objects.create_user("ada")

    call_command("tokens", "create", "ada", "--label", "wiki bot")
    secret = capsys.readouterr().out.strip()
    assert bearing(secret).get("/api/stats").status_code == 200
    call_command("tokens", "list")
    number, user, label, _, used = capsys.readouterr().out.split("  ")
    assert (user, label, used[:9]) == ("ada", "wiki bot", "last used")
    call_command("tokens", "revoke", number)
    assert bearing(secret).get("/api/stats").status_code == 401

    for arguments in (["revoke", number], ["revoke", "9" * 30], ["create", "nobody"]):
        with pytest.raises(InputError, match="there is no"):
            call_command("tokens", *arguments)


def test_a_reload_neither_makes_nor_shows_a_token_and_nobody_else_is_shown_it(orbweave):
    ada, bob = signed_in(), signed_in("bob")
    made = ada.post("/accounts/tokens/")
    bob.cookies.update(made.cookies)

    shown = [len(elements(client.get(made.url), "#secret")) for client in (bob, ada, ada)]

    assert (made.status_code, shown, ada.user.reading_tokens.count()) == (302, [0, 1, 0], 1)
