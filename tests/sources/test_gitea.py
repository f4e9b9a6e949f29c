from base64 import b64encode

import pytest

from searchsite.corpus.viewers import STRANGER
from tests.sources.passes import add, results, run_pass, titles, user
from tests.support.gitea import PROGRAM, Gitea

pytestmark = pytest.mark.xdist_group("gitea")
OPS = "/repos/acme/ops"
ISSUES = ["Alarm #1", "Backup #2", "Cable #3"]
ALL_OF_OPS = sorted([*ISSUES, "Runbook", "On call", "Faster alarm #4"])


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    """`ops` is private: ann is a collaborator, and bob in a team that reads only its issues. `site` is public."""
    if not PROGRAM:
        pytest.skip("Gitea is not installed")
    gitea = Gitea(tmp_path_factory.mktemp("gitea"))
    try:
        for name in ("ann", "bob"):
            gitea.add_user(name)
        gitea("POST", "/orgs", username="acme")
        for name in ("empty", "site", "ops"):
            gitea("POST", "/orgs/acme/repos", name=name, private=name == "ops")
        gitea("POST", "/repos/acme/site/issues", title="Typo", body="An otter.")
        gitea.add_file("acme/ops", "docs/run%20book.md", "# Runbook\n\nFeed the otter.")
        for title in ("Alarm", "Backup", "Cable"):
            gitea("POST", f"{OPS}/issues", title=title, body=f"The otter has found the {title}.")
        label = gitea("POST", f"{OPS}/labels", name="needs parts", color="#aa0000")
        gitea("POST", f"{OPS}/issues/1/labels", labels=[label["id"]])
        gitea("PATCH", f"{OPS}/issues/2", state="closed")
        gitea("POST", f"{OPS}/wiki/new", title="On call", content_base64=b64encode(b"Ring the otter.").decode())
        gitea("POST", f"{OPS}/contents/tool.py", content=b64encode(b"otter = 1").decode(), new_branch="faster")
        gitea("POST", f"{OPS}/pulls", title="Faster alarm", body="For the otter.", head="faster", base="main")
        remark = {"path": "tool.py", "body": "Mind the heron.", "new_position": 1}
        gitea("POST", f"{OPS}/pulls/4/reviews", event="COMMENT", body="Ask the egret.", comments=[remark])
        gitea("POST", f"{OPS}/pulls/4/reviews", event="PENDING", body="A draft on the stork.")
        gitea("PUT", f"{OPS}/collaborators/ann", permission="read")
        team = gitea("POST", "/orgs/acme/teams", name="desk", permission="read", units_map={"repo.issues": "read"})
        for path in ("members/bob", "repos/acme/ops"):
            gitea("PUT", f"/teams/{team['id']}/{path}")
        yield gitea
    finally:
        gitea.process.kill_group()


def test_an_owners_discussions_wikis_and_documents_are_read_with_their_readers(orbweave, gitea):
    options = {"visible": "public", "permissions": "source", "header": f"Authorization: token {gitea.token}"}
    site = add(f"gitea+{gitea.origin}/acme", **options)
    assert (run_pass(site), site.status.problem) == ({"indexed": 7}, "")

    assert titles("otter", user("ann")) == sorted([*ALL_OF_OPS, "Typo #1"])
    assert titles("otter", user("bob")) == [*ISSUES, "Typo #1"]
    assert [titles("otter", each) for each in (STRANGER, user("Ann"), user("x", "desk", "ann"))] == [["Typo #1"]] * 3
    assert (titles("+heron +egret kind:pull"), titles("stork")) == (["Faster alarm #4"], [])
    assert (titles('tag:"needs parts" author:boss'), titles("state:closed")) == (["Alarm #1"], ["Backup #2"])
    paths = ["issues/1", "wiki/On-call", "src/branch/main/docs/run%20book.md"]
    found = {each.title: each.url for each in results("repository:ops")}
    assert [found[each] for each in ("Alarm #1", "On call", "Runbook")] == [
        f"{gitea.origin}/acme/ops/{p}" for p in paths
    ]

    comment = gitea("POST", f"{OPS}/issues/3/comments", body="It was a marten.")
    run_pass(site)
    gitea("PATCH", f"{OPS}/issues/comments/{comment['id']}", body="It was a weasel.")
    gitea("DELETE", f"{OPS}/collaborators/ann")
    gitea("PATCH", "/repos/acme/site", private=True)
    assert run_pass(site) == {"indexed": 1, "unchanged": 6}
    assert (titles("weasel"), titles("marten"), titles("otter", user("ann"))) == (["Cable #3"], [], [])


def test_a_private_repository_is_read_by_token_or_by_ssh_key(orbweave, gitea):
    gitea("POST", "/user/keys", title="key", key=gitea.key.with_suffix(".pub").read_text())
    by_token = add(f"git+{gitea.origin}/acme/ops.git", auth=f"boss:{gitea.token}")
    by_key = add(f"git+ssh://git@127.0.0.1:{gitea.ssh_port}/acme/ops.git", ssh_key=gitea.key.read_text().strip())
    without = add(f"git+{gitea.origin}/acme/ops")

    assert [run_pass(each)["indexed"] for each in (by_token, by_key, without)] == [1, 1, 0]
    [result] = results("otter")
    assert f"{gitea.origin}/acme/ops/src/branch/main/docs/run%20book.md" in (result.url, *result.also)
    assert (without.status.outages, gitea.token in by_token.auth, "PRIVATE" in by_key.ssh_key) == (1, False, False)
