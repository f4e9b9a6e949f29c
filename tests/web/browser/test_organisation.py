"""The set-up of docs/guides/company.md: over https and under a path, behind nginx, with single sign-on."""

import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import feedparser
import pytest
import requests
import trustme
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User
from playwright.sync_api import expect

from benchmarks.services import QUIET, free_port, is_listening, wait_for
from searchsite.config import ROOT
from tests.support.oidc_provider import running_provider
from tests.web.pages import store_news, store_shore
from tests.web.visitors import PASSWORD

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="10"><rect width="30" height="10"/></svg>'


@contextmanager
def nginx(folder, port, upstream):
    """With the page's own `location` block. Anything outside it answers 404. Its authority is in ca.pem."""
    (authority := trustme.CA()).cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    page = (ROOT / "docs/guides/company.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", page, re.DOTALL)[1].replace("http://127.0.0.1:8000", upstream)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port} ssl; {location}"
        "ssl_certificate server.pem; ssl_certificate_key server.pem; "
        "location = /favicon.ico { return 204; } } }"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"], **QUIET) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield
        finally:
            server.terminate()


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def provider(tmp_path, port):
    with running_provider(tmp_path, f"https://127.0.0.1:{port}/find") as provider:
        yield provider


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_signing_in_over_https_under_a_path_behind_nginx(orbweave, provider, new_tab, tmp_path, port, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    User.objects.create(username="local", password=PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1))
    store_shore()
    store_news()
    provider.add("7", preferred_username="ada", groups=["hr"])
    (tmp_path / "logo.svg").write_text(LOGO)
    base = f"https://127.0.0.1:{port}/find"
    orbweave.set(public_url=base, login_required="on", name="Harbour", logo=tmp_path / "logo.svg", **provider.settings)
    orbweave.set(trusted_proxy="127.0.0.1", user_header="X-User").serve("--no-crawls")
    tab = new_tab(orbweave, ignore_https_errors=True)

    def links_outside_the_path():
        found = re.findall(r'(?:href|src|action|data-[\w-]+)="(/[^"]*)"', tab.content())
        return [link for link in found if not f"{link}/".startswith("/find/")]

    with nginx(tmp_path, port, orbweave.origin):
        tab.goto(f"{base}/search?q=otter")
        tab.get_by_role("link", name="Use single sign-on").click()
        tab.locator("[name=login]").fill("7")
        tab.locator("[name=password]").fill("any")
        tab.get_by_role("button", name="Sign-in").click()
        tab.get_by_role("button", name="Continue").click()
        expect(tab).to_have_url(f"{base}/search?q=otter")
        expect(tab).to_have_title(re.compile("· Harbour$"))
        expect(tab.locator(".brand img")).to_have_js_property("naturalWidth", 30)
        with tab.expect_response(f"{base}/api/**") as completions:
            tab.locator("input[name=q]:visible").fill("kel")
        assert completions.value.ok
        assert [group.name for group in User.objects.get(username="ada").groups.all()] == ["hr"]

        User.objects.update(is_staff=True, is_superuser=True)
        for page in ("", "/search?q=otter", "/history", "/dashboard", "/admin", "/api/docs", "/words/otter", "/news"):
            assert (tab.goto(base + page).status, links_outside_the_path()) == (200, []), page
        feed_url = tab.get_by_role("link", name="Atom feed").evaluate("link => link.href")
        assert feed_url in [link.href for link in feedparser.parse(requests.get(feed_url).content).feed.links]

        tab.goto(f"{base}/accounts/tokens/")
        tab.get_by_role("button", name="Make a token").click()
        bearer = {"Authorization": f"Bearer {tab.locator('#secret').input_value()}"}
        assert requests.get(f"{base}/api/search?q=kelp", headers=bearer).json()["total"] == 1
        tab.reload()
        expect(tab.get_by_role("button", name="Revoke")).to_have_count(1)
        assert {(cookie["path"], cookie["secure"]) for cookie in tab.context.cookies(base + "/")} == {("/find", True)}
        tab.get_by_role("button", name="Sign out").click()
        expect(tab).to_have_url(re.compile(f"^{base}/accounts/login/"))

        tab.goto(f"{base}/search?q=kelp")
        tab.get_by_label("Username").fill("local")
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_role("button", name="Sign in").click()
        expect(tab).to_have_url(f"{base}/search?q=kelp")
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_role("button", name="Saved")).to_be_visible()
        tab.close()

    def status_from(peer, **headers):
        with closing(HTTPConnection(orbweave.origin.removeprefix("http://"), source_address=(peer, 0))) as client:
            client.request("GET", "/find/api/stats", headers=headers | {"X-Forwarded-Proto": "https"})
            return client.getresponse().status

    assert status_from("127.0.0.1", **{"X-User": "bob", "X-Forwarded-For": "192.0.2.7"}) == 200
    assert status_from("127.0.0.2", **{"X-User": "bob", "X-Forwarded-For": "127.0.0.1"}) == 401
    assert status_from("127.0.0.1", X_User="bob") == 401
