"""What must hold on every route, those added later included."""

from urllib.parse import quote

import pytest

from searchsite.accounts.models import Preferences
from tests.web.pages import idle_site, store_news, store_shore
from tests.web.visitors import body_of, operator, routes, signed_in, visitor

ODD_VALUES = {
    "nul": "ot\0ter",
    "a huge number": "9" * 30,
    "other digits": "²٣",
    "syntax": '"+(-* title: site:[ after:9999-99-99 %_\\',
    "a broken URL": "http://[\0/%",
    "a very long word": "x" * 5000,
    "nothing visible": "\u200b \uffff \u202e",
}
FUSSIER_ON_POSTGRESQL = ("nul", "a very long word")
# All but "seed": the dashboard and the admin try a seed that has no scheme.
NAMES = (
    "q url page sort look exact letter site state format source after before limit offset mend facets next saved "
    "position keep word username password theme per_page text p o"
).split()
OPEN_TO_ALL = {"/accounts/login/", "/embed.js", "/healthz", "/robots.txt", "/opensearch.xml", "/favicon.ico", "/logo"}
WITH_A_SECRET_OR_A_SWITCH = {
    "/setup/1",
    "/watches/feed/1",
    "/accounts/signup/",
    "/news/feed/1",
    "/accounts/oidc/",
    "/accounts/oidc/callback",
}


def sign_out_last(addresses):
    return sorted(addresses, key=lambda address: "logout" in address)


@pytest.mark.parametrize(
    ("database", "oddity"),
    [
        *(("postgresql" if oddity in FUSSIER_ON_POSTGRESQL else "sqlite", oddity) for oddity in ODD_VALUES),
        ("postgresql", "a huge number"),  # each database has its own limits
    ],
)
def test_nothing_typed_gives_a_server_error(new_installation, database, oddity):
    new_installation(database)
    value = ODD_VALUES[oddity]
    store_shore()
    idle_site()
    client = operator()
    client.raise_request_exception = False
    everything = dict.fromkeys(NAMES, value)
    typed = [everything, {"q": value, "url": value}, everything | {"q": "otter", "url": "https://example.org/otter"}]
    own = sign_out_last(route for route in routes() if not route.startswith("/admin/"))
    lists = [route for route in routes() if route.startswith("/admin/") and route.count("/") == 4]

    answers = [client.get(route) for route in set(routes(quote(value, safe=""))) - set(routes())]
    answers += [client.get(route, {name: value}) for route in lists for name in ("q", "p", "id__exact")]
    answers += [send(route, each) for route in own for send in (client.get, client.post) for each in typed]

    assert [(each.request["PATH_INFO"][:60], each.exc_info) for each in answers if each.status_code >= 500] == []


def test_every_page_opens_with_a_strict_content_security_policy(orbweave):
    store_shore()
    store_news()
    client = operator()

    for route in routes():
        response = client.get(route, {} if "admin" in route else {"q": "otter", "url": "https://example.org/otter"})

        assert response.status_code < 500, body_of(response)
        assert "default-src 'none'" in response["Content-Security-Policy"], route
        assert "unsafe" not in response["Content-Security-Policy"]


def test_the_login_switch_closes_every_route(orbweave):
    store_shore()
    orbweave.set(login_required="on")
    stranger = visitor()

    for route in set(routes()) - OPEN_TO_ALL - WITH_A_SECRET_OR_A_SWITCH:
        for send in (stranger.get, stranger.post):
            response = send(route, {"q": "otter"})
            if route.startswith(("/api/", "/mcp", "/metrics")):
                assert response.status_code in (401, 405), route
            else:
                assert "/login/" in response.get("Location", "") or route == "/admin/logout/", route


def test_the_login_switch_leaves_the_door_and_the_private_feed_open(orbweave):
    orbweave.set(login_required="on")
    ada = signed_in()
    secret = Preferences.objects.create(user=ada.user).feed_secret

    assert {visitor().get(route, follow=True).status_code for route in [*OPEN_TO_ALL, f"/watches/feed/{secret}"]} == {
        200
    }
    assert {visitor().get(route).status_code for route in WITH_A_SECRET_OR_A_SWITCH} == {404}
    assert ada.get("/api/stats").status_code == 200


def test_the_dashboard_and_the_admin_are_for_staff_only(orbweave):
    idle_site(id=1)
    ada, stranger = signed_in(), visitor()

    for route in routes():
        if route.startswith(("/dashboard", "/admin")) and route != "/admin/logout/":
            assert ada.get(route, follow=True).status_code == ada.post(route, follow=True).status_code == 403, route
            assert stranger.get(route, follow=True).request["PATH_INFO"] == "/accounts/login/", route


def test_no_form_can_be_sent_from_another_site(orbweave):
    client = visitor(enforce_csrf_checks=True)
    client.force_login(operator().user)

    unguarded = [route for route in routes() if client.post(route).status_code != 403]

    assert [route for route in unguarded if not route.startswith(("/api/", "/mcp"))] == []
    assert "The form has expired" in client.post("/history/delete").text
