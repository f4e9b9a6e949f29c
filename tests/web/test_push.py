import gzip

import pytest

from searchsite.crawls.models import PushToken
from tests.web.pages import idle_site, owners_file
from tests.web.visitors import operator, texts, visitor

SITE = "https://example.org/"
OTTER, WALRUS = ({name: {"text": f"All about the {name}."}} for name in ("otter", "walrus"))


def new_token():
    """Made as an operator makes it."""
    page = operator().post("/admin/crawls/pushtoken/add/", {"site": idle_site(SITE, kind="owner").id}, follow=True)
    return texts(page, ".messagelist code")[0]


def push(content, token):
    headers = {"Authorization": f"Bearer {token}"}
    return visitor(enforce_csrf_checks=True).post("/api/sites/push", content, "application/jsonl", headers=headers)


def test_a_push_replaces_the_sites_pages(on_each_database):
    token = new_token()
    push(owners_file(SITE, OTTER), token)

    response = push(gzip.compress(owners_file(SITE, WALRUS)), token)

    assert response.json() == {"site": SITE, "pages": 1}
    assert on_each_database.search("otter walrus") == ["/walrus"]
    assert PushToken.objects.get().used_at


def test_a_token_is_stored_hashed_and_its_hash_is_no_token(orbweave):
    token = new_token()

    assert token[3:] not in str(list(PushToken.objects.values()))
    assert push(owners_file(SITE, OTTER), PushToken.objects.get().digest).status_code == 401


def test_a_token_works_behind_the_login_switch_until_it_is_revoked(orbweave):
    token = new_token()
    orbweave.set(login_required="on")
    assert push(owners_file(SITE, OTTER), token).status_code == 200

    PushToken.objects.update(revoked=True)

    assert push(owners_file(SITE, WALRUS), token).status_code == 401


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (owners_file("https://other.example/", WALRUS), 403, "other.example"),
        (owners_file(SITE, {"walrus": {"url": "https://other.example/walrus"}}), 400, "line 1"),
        (owners_file(SITE, WALRUS).replace(b"\n", b"\nnot JSON\n", 1), 400, "line 2"),
        (owners_file(SITE, WALRUS).splitlines()[0], 400, "cut short"),
    ],
    ids=["another site's file", "another site's page", "a bad line", "cut short"],
)
def test_a_wrong_file_changes_nothing_and_the_answer_says_why(orbweave, content, status, cause):
    token = new_token()
    push(owners_file(SITE, OTTER), token)

    response = push(content, token)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert orbweave.search("otter walrus") == ["/otter"]


def test_a_token_for_a_folder_that_its_seed_redirects_to_cannot_write_the_whole_host(orbweave):
    token = PushToken(site=idle_site(SITE + "alice", landing=SITE + "alice/"))
    secret = token.new_secret()
    token.save()

    assert push(owners_file(SITE, OTTER), secret).status_code == 403
