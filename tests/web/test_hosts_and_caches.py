import socket

import pytest
import requests
from django.test import override_settings

from searchsite.accounts import feed_keys, tokens
from searchsite.web.middleware.hosts import answer_to_this_machine
from tests.web.visitors import operator, routes, visitor

THE_SAME_FOR_ALL = {"/embed.js", "/healthz"}


@pytest.mark.parametrize("by", ["session", "token", "header"])
def test_no_answer_for_a_user_may_be_stored(orbweave, by):
    orbweave.set(trusted_proxy="127.0.0.1", user_header="X-User")
    client = operator()
    token, secret = tokens.prepare(client.user)
    token.save()
    feeds = [f"/news/feed/{feed_keys.news_key_of(client.user)}", f"/watches/feed/{client.user.preferences.feed_secret}"]
    headers = {"token": {"Authorization": f"Bearer {secret}"}, "header": {"X-User": "ada"}}
    client = visitor(headers=headers[by]) if by in headers else client
    own = [route for route in routes() if not route.startswith("/admin/") or route == "/admin/"]

    answers = {route: client.get(route, {"q": "otter"}) for route in own} | {
        each: visitor().get(each) for each in feeds
    }

    answers = {route: answer for route, answer in answers.items() if answer.status_code not in (401, 405)}
    stored = {route for route, answer in answers.items() if "no-store" not in answer.get("Cache-Control", "")}
    assert stored == THE_SAME_FOR_ALL
    assert "Cache-Control" not in visitor().get("/search", {"q": "otter"})


def test_on_every_address_it_answers_to_the_machines_names_and_to_addresses_alone(orbweave, caplog):
    def answer(host):
        return visitor().get("/opensearch.xml", headers={"Host": host})

    assert answer("192.0.2.7:8000").status_code == 400
    caplog.clear()
    with override_settings():
        answer_to_this_machine("127.0.0.1")
        for host in ("localhost:8000", socket.gethostname(), "192.0.2.7:8000", "[2001:db8::7]:8000"):
            assert f"http://{host}/search" in answer(host).text
        wrong = ["rebound.example", "192.0.2.7.rebound.example", "192.0.2.7:80@rebound.example", "192.0.2.7/rebound"]
        for host in wrong * 2:
            assert (answer(host).status_code, "rebound" in answer(host).text) == (400, False)

    assert [(record.args, record.exc_info) for record in caplog.records] == [((host,), None) for host in wrong]


def test_a_visitors_bad_request_writes_no_traceback(orbweave):
    server = orbweave.serve("--no-crawls")
    asks = [("POST", "/healthz", "wrong.example"), ("GET", "/", "wrong.example"), ("GET", "/?" + "a&" * 2000, None)]

    for method, path, host in asks:
        assert requests.request(method, orbweave.origin + path, headers={"Host": host}, timeout=60).status_code == 400

    assert "Traceback" not in "".join(server.output())
