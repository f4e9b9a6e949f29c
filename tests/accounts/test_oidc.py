from urllib.parse import urljoin

import pytest
import requests
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from benchmarks.services import free_port
from searchsite.accounts import oidc_claims
from searchsite.operations import backups
from tests.support.oidc_provider import running_provider
from tests.web.visitors import PASSWORD, links, main_text, visitor


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with running_provider(tmp_path_factory.mktemp("provider"), "http://localhost") as provider:
        yield provider


@pytest.fixture(autouse=True)
def signing_on(orbweave, provider):
    orbweave.set(login_required="on", **provider.settings)
    return provider


def callback_for(browser, subject, change=lambda url: url, page="/help"):
    """Goes from a closed page to the provider, and returns where that sends the browser."""
    [button] = links(browser.get(page, follow=True), "a.button")
    with requests.Session() as session:
        login_page = session.get(change(browser.get(button).url))
        consent_page = session.post(login_page.url, {"prompt": "login", "login": subject, "password": "any"})
        resume = session.post(consent_page.url, {"prompt": "consent"}, allow_redirects=False).headers["Location"]
        return session.get(urljoin(consent_page.url, resume), allow_redirects=False).headers["Location"]


def sign_on(subject):
    browser = visitor()
    assert browser.get(callback_for(browser, subject)).url == "/help"
    user = browser.get("/help").wsgi_request.user
    return user.username, sorted(group.name for group in user.groups.all())


def test_the_subject_decides_the_account_and_groups_come_along(signing_on, tmp_path):
    User.objects.create_superuser("admin", "admin@example.org", PASSWORD)
    signing_on.add("1", preferred_username="admin", email="admin@example.org", groups=["hr", "board"])
    signing_on.add("2", email="admin@example.org")
    assert [sign_on("1"), sign_on("2")] == [("admin-2", ["board", "hr"]), ("admin@example.org", [])]
    assert (Session.objects.latest("expire_date").expire_date - timezone.now()).days == 0

    backups.back_up(tmp_path / "backup")
    backups.restore(tmp_path / "backup")
    signing_on.add("1", preferred_username="renamed", groups=["sales"])

    assert sign_on("1") == ("admin-2", ["sales"])
    assert visitor().post("/accounts/login/", {"username": "admin", "password": PASSWORD}).status_code == 302


def test_an_answer_counts_once_in_the_browser_that_asked_and_with_its_nonce():
    browser, other = visitor(), visitor()
    callback = callback_for(browser, "ada")
    wrong_nonce = callback_for(other, "ada", lambda url: url.replace("nonce=", "nonce=x"))

    answers = [other.get(callback), other.get(wrong_nonce), browser.get(callback)]
    browser.post("/accounts/logout/")
    answers.append(browser.get(callback))

    assert [answer.status_code for answer in answers] == [400, 400, 302, 400]
    assert other.get("/api/stats").status_code == 401


def test_an_inactive_account_stays_out():
    sign_on("ada")
    User.objects.update(is_active=False)
    browser = visitor()

    assert browser.get(callback_for(browser, "ada")).status_code == 403


def test_a_refusal_and_a_provider_that_is_away_are_explained_in_the_log(orbweave, caplog):
    refused = visitor().get("/accounts/oidc/callback", {"error": "access_denied", "error_description": "Call 555"})
    orbweave.set(oidc_issuer=f"http://127.0.0.1:{free_port()}")
    away = visitor().get("/accounts/oidc/")

    assert (refused.status_code, "555" in main_text(refused), away.status_code) == (400, False, 502)
    assert "access_denied" in caplog.text
    assert "no usable answer from http://127.0.0.1" in caplog.text


def test_the_groups_claim_may_be_a_path_or_one_name(orbweave):
    claims = {"realm": {"roles": ["hr", 7, "", "x" * 151]}, "https://example.org/team": "board"}

    for name, groups in {"realm.roles": {"hr"}, "https://example.org/team": {"board"}, "realm.roles.x": set()}.items():
        orbweave.set(oidc_groups_claim=name)
        assert oidc_claims.groups_in(claims) == groups


def test_each_tab_returns_to_its_own_page_and_back_to_the_provider_is_no_failure():
    browser = visitor()
    callbacks = [callback_for(browser, "ada", page=page) for page in ("/help", "/news")]

    assert [browser.get(callback).url for callback in callbacks * 2] == ["/help", "/news"] * 2
