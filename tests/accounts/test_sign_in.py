from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F

from searchsite.accounts import first_admin
from tests.web.visitors import PASSWORD, links, main_text, signed_in, texts, visitor

NEW_ACCOUNT = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def sign_in(client, name="ada", password=PASSWORD, **more):
    return client.post("/accounts/login/", {"username": name, "password": password, **more})


def test_a_user_signs_in_and_out(on_each_database):
    User.objects.create_user("ada", password=PASSWORD)
    client = visitor()

    assert texts(sign_in(client, password="wrong"), "[role=alert]")
    assert sign_in(client, next="/search?q=otter").url == "/search?q=otter"
    assert get_user(client).username == "ada"
    client.post("/accounts/logout/")
    assert get_user(client).is_anonymous


def test_signing_in_never_leads_to_another_site(orbweave):
    User.objects.create_user("ada", password=PASSWORD)

    assert sign_in(visitor(), next="//elsewhere.example/").url == "/"


def test_guesses_at_one_name_are_throttled_from_any_address(limited):
    User.objects.create_user("ada", password=PASSWORD)
    User.objects.create_user("bob", password=PASSWORD)

    guesses = [sign_in(visitor(f"127.0.0.{number}"), " ADA", "guess").status_code for number in range(1, 7)]

    assert guesses == [200] * 5 + [429]
    assert sign_in(visitor())["Retry-After"] == "300"
    assert sign_in(visitor(), "bob").status_code == 302


def test_guesses_from_one_network_are_throttled_at_any_name(limited):
    guesses = [sign_in(visitor(f"2001:db8::{number}"), f"user{number}").status_code for number in range(21)]

    assert guesses == [200] * 20 + [429]


def test_signing_in_rightly_is_never_throttled(limited):
    User.objects.create_user("ada", password=PASSWORD)

    assert {sign_in(visitor()).status_code for _ in range(7)} == {302}


def test_the_admin_has_no_door_of_its_own(orbweave):
    User.objects.create_superuser("ada", password=PASSWORD)
    client = visitor()

    response = client.post("/admin/login/", {"username": "ada", "password": PASSWORD})

    assert response.url.startswith("/accounts/login/")
    assert get_user(client).is_anonymous


def test_a_password_is_changed_only_with_the_old_one(orbweave):
    client, new = signed_in(password=PASSWORD), dict.fromkeys(("new_password1", "new_password2"), "high water at six")

    assert client.post("/accounts/password/", new | {"old_password": "wrong"}).status_code == 200
    assert client.post("/accounts/password/", new | {"old_password": PASSWORD}).status_code == 302
    assert User.objects.get().check_password("high water at six")


@pytest.mark.parametrize(("switch", "accounts"), [("off", []), ("on", [("ada", False)])])
def test_signing_up_needs_the_operators_leave_and_makes_no_staff(orbweave, switch, accounts):
    orbweave.set(signup=switch)

    visitor().post("/accounts/signup/", NEW_ACCOUNT | {"is_staff": "on"})

    assert list(User.objects.values_list("username", "is_staff")) == accounts
    assert ("Sign up" in visitor().get("/accounts/login/").text) == bool(accounts)


def test_signing_up_or_changing_ones_mind_leads_back_to_the_search(orbweave):
    orbweave.set(signup="on")
    client, search = visitor(), "/search?q=sea+otter&sort=hits"

    [door] = links(client.get(search), "header nav a")
    [sign_up] = links(client.get(door), "main a")

    assert links(client.get(sign_up), "header nav a") == [door]
    assert client.post(sign_up, NEW_ACCOUNT).url == search


def test_signing_up_never_leads_to_another_site(orbweave):
    orbweave.set(signup="on")

    assert visitor().post("/accounts/signup/?next=//elsewhere.example/", NEW_ACCOUNT).url == "/"


def test_a_refusal_names_the_account_and_what_it_lacks(orbweave):
    user, staff = signed_in("ada").get("/dashboard"), signed_in("bob", is_staff=True).get("/admin/corpus/site/")

    assert main_text(user).startswith("That is for staff only You are signed in as ada")
    assert main_text(staff).startswith("That needs a permission You are signed in as bob")


def test_sign_ups_are_throttled(limited):
    limited.set(signup="on")

    answers = [visitor().post("/accounts/signup/", NEW_ACCOUNT | {"username": f"user{number}"}) for number in range(6)]

    assert (answers[-1].status_code, User.objects.count()) == (429, 5)


def test_the_newest_link_makes_the_admin_once(on_each_database):
    older, link = (f"/setup/{first_admin.issue()}" for _ in range(2))

    assert visitor().post(older, NEW_ACCOUNT).status_code == 404
    assert visitor().post(link, NEW_ACCOUNT | {"password2": "mistyped"}).status_code == 200
    assert texts(visitor().post(link, NEW_ACCOUNT, follow=True), "h1") == ["Dashboard"]
    assert visitor().post(link, NEW_ACCOUNT | {"username": "bob"}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", True)]


def test_a_form_that_was_sent_after_the_session_ended_leads_to_a_page_that_says_so(orbweave):
    User.objects.create_user("ada", password=PASSWORD)
    client = visitor()

    door = client.post("/history/delete").url
    page = client.post(door, {"username": "ada", "password": PASSWORD}, follow=True)

    assert (page.status_code, page["Allow"], texts(page, "h1")) == (405, "POST", ["Nothing was changed"])


def test_a_form_without_a_session_says_so_and_signing_in_leads_back_to_its_page(orbweave):
    User.objects.create_user("ada", password=PASSWORD)
    forms = [
        "/watches",
        "/preferences",
        "/history/import",
        "/accounts/password/",
        "/dashboard",
        "/admin/auth/user/add/",
    ]

    for form in forms:
        client, headers = visitor(), {"Referer": "http://localhost/search?q=otter"}
        door = client.post(form, {"q": "otter", "for_account": ""}, headers=headers).url

        assert "nothing was changed" in texts(client.get(door), ".error")[0], form
        assert client.post(door, {"username": "ada", "password": PASSWORD}).url == "/search?q=otter"


def test_a_new_password_from_another_process_lifts_the_lockout(limited):
    User.objects.create_user("ada", password=PASSWORD)
    assert [sign_in(visitor(), "ａda", "guess").status_code for _ in range(25)] == [200] * 5 + [429] * 20
    assert sign_in(visitor()).status_code == 429

    User.objects.update(password=make_password("high water at six"))  # no signal, as from `changepassword`

    assert sign_in(visitor(), password="high water at six").status_code == 302


@pytest.mark.parametrize("address", [lambda: "/accounts/signup/", lambda: f"/setup/{first_admin.issue()}"])
def test_both_clicks_of_a_double_click_end_signed_in_to_one_account(on_each_database, address):
    on_each_database.set(signup="on")
    address = address()

    def click(password=PASSWORD):
        client = visitor()
        client.post(address, NEW_ACCOUNT | {"password1": password, "password2": password})
        name = get_user(client).username
        connection.close()
        return name

    with ThreadPoolExecutor(4) as pool:
        at_once = [pool.submit(click) for _ in range(4)]

    assert [*(each.result() for each in at_once), click(), click("somebody else's")] == ["ada"] * 5 + [""]
    User.objects.update(date_joined=F("date_joined") - timedelta(hours=1))
    assert (click(), User.objects.count()) == ("", 1)
