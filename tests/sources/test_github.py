"""A stand-in that answers as GitHub's API description says: its paging, its rate limits and its fields."""

import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from searchsite.corpus.viewers import STRANGER
from searchsite.search.results.stored_pages import read
from searchsite.sources.git.mirror import Mirror
from tests.sources.passes import add, results, run_pass, titles, user
from tests.support.web_server import Answer

OPS = "/api/v3/repos/acme/ops"


def as_json(value, **options):
    return Answer(json.dumps(value), type="application/json", **options)


def one_a_page(items):
    def answer(asked):
        place = int(parse_qs(urlsplit(asked.path).query).get("after", [0])[0])
        following = f'<https://elsewhere.invalid/repositories/7/list?after={place + 1}>; rel="next"'
        return as_json(items[place : place + 1], headers={"Link": following} if place + 1 < len(items) else {})

    return answer


def issue(number, title, **others):
    dates = dict.fromkeys(("created_at", "updated_at"), "2026-03-04T05:06:07Z")
    link = f"https://github.example/acme/ops/issues/{number}"
    usual = {"body": None, "state": "open", "comments": 0, "labels": ["bug", {"name": "urgent"}], "user": None}
    return {"number": number, "title": title, "html_url": link, **dates, **usual, **others}


@pytest.fixture
def github(orbweave, site, monkeypatch):
    monkeypatch.setattr(Mirror, "fetch", lambda *_: None)  # test_gitea covers the part that git plays
    repository = {"id": 7, "name": "ops", "full_name": "acme/ops", "private": True, "has_issues": True}
    merged = issue(2, "Otter door", pull_request={"merged_at": "2026-03-05T00:00:00Z"}, state="closed")
    site.issues = [issue(1, "Otter flap", comments=2), merged, issue(3, "Otter ramp")]
    site.answers |= {
        "/api/v3/users/acme": as_json({"type": "Organization"}),
        "/api/v3/orgs/acme/repos": one_a_page([repository | {"html_url": "https://github.example/acme/ops"}]),
        f"{OPS}/collaborators": one_a_page([{"login": "ann"}, {"login": "bob"}]),
        f"{OPS}/issues": one_a_page(site.issues),
        f"{OPS}/issues/comments": as_json([]),
        f"{OPS}/issues/1/comments": one_a_page([{"body": "```\nopen fence"}, {"body": "# A marten", "user": None}]),
        f"{OPS}/pulls/2/reviews": one_a_page([{"id": 1, "state": "PENDING"}, {"id": 2, "state": "APPROVED"}]),
        f"{OPS}/pulls/2/comments": as_json(
            [{"pull_request_review_id": 1, "body": "stork"}, {"pull_request_review_id": 2, "body": "heron"}]
        ),
    }
    source = add(f"github+{site.origin}/acme", header="Authorization: Bearer t", permissions="source", visible="public")
    assert run_pass(source) == {"indexed": 3}
    return source


def test_issues_and_pull_requests_come_with_their_comments_fields_and_readers(github):
    assert [len(results("otter", each)) for each in (user("bob"), user("eve"), STRANGER)] == [3, 0, 0]
    assert (
        "# A marten" in read(results("marten")[0].address, viewer=user("ann")).markdown.rpartition("```")[2],
        titles("stork"),
    ) == (True, [])
    assert titles("heron state:merged tag:bug tag:urgent author:ghost") == ["Otter door #2"]


def test_a_short_rate_limit_is_waited_for_and_a_long_one_ends_the_pass(github, site):
    listing, limits = site.answers[f"{OPS}/issues"], [as_json({}, status=429, headers={"Retry-After": "1"})]
    site.answers[f"{OPS}/issues"] = lambda asked: limits.pop() if limits else listing(asked)
    assert run_pass(github) == {"unchanged": 3}
    first, second = site.requests(f"{OPS}/issues?")[3:5]
    assert second.at - first.at >= 1

    reset = int(time.time()) + 3000
    limits.append(as_json({}, status=403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}))
    site.answers[f"{OPS}/collaborators"] = as_json([{"login": "ann"}])
    run_pass(github)
    assert 0 <= github.status.due_at.timestamp() - reset < 60
    assert [len(results("otter", user(name))) for name in ("ann", "bob")] == [3, 0]


def test_a_listing_that_breaks_off_deletes_nothing(github, site):
    listing = site.answers[f"{OPS}/issues"]
    site.answers[f"{OPS}/issues"] = lambda asked: as_json({}, status=502) if "after" in asked.path else listing(asked)
    run_pass(github)
    assert (len(results("otter", user("ann"))), "502" in github.status.current_problem) == (3, True)

    site.answers[f"{OPS}/issues"] = as_json(site.issues[:2])
    run_pass(github)
    assert len(results("otter")) == 2


@pytest.mark.parametrize("closed", [f"{OPS}/collaborators", "/api/v3/orgs/acme/repos"])
def test_what_the_token_may_no_longer_see_is_hidden_and_comes_back(github, site, closed):
    usual, site.answers[closed] = site.answers[closed], as_json({}, status=404)
    run_pass(github)
    assert titles("otter", user("ann")) == []
    site.answers[closed] = usual
    run_pass(github)
    assert len(results("otter", user("ann"))) == 3
