import os
import subprocess

from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR
from searchsite.operations.diagnosis.why import explain
from tests.sources.passes import add, results, run_pass, titles
from tests.sources.test_folders import write
from tests.web.visitors import body_of, operator


def git(folder, *arguments, author="Docs Team", date="2024-05-06T12:00:00Z"):
    names = {"NAME": author, "EMAIL": "docs@example.org", "DATE": date}
    env = {f"GIT_{who}_{name}": value for who in ("AUTHOR", "COMMITTER") for name, value in names.items()}
    subprocess.run(["git", "-C", folder, *arguments], env=os.environ | env, check=True, capture_output=True)


def commit(folder, **by):
    git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change", **by)


def test_a_branchs_committed_files_have_their_last_author_and_date(orbweave, tmp_path):
    write(tmp_path, "a.md", "docs/ü b.md", "src/tool.py", ".github/c.md", "package-lock.json")
    (tmp_path / "tool.ps1").write_text("Write-Host weasel", "utf-16")
    (tmp_path / "tool.bin").write_bytes(b"otter \0")
    (tmp_path / "link.md").symlink_to("/etc/passwd")
    commit(tmp_path)
    write(tmp_path, "a.md", text="second otter")
    commit(tmp_path, author="Ops Team", date="2025-01-02T03:00:00Z")
    git(tmp_path, "branch", "stable", "HEAD~")
    write(tmp_path, "uncommitted.md")
    hook = tmp_path / ".git/hooks/pre-push"
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    hook.chmod(0o755)
    git(tmp_path, "config", "uploadpack.packObjectsHook", hook)
    run_pass(site := add(f"git+{tmp_path.as_uri()}"))

    seen = [(each.title, each.kind, each.author, each.published.year) for each in results("otter")]
    by_docs = ("Docs Team", 2024)
    assert seen == [("a", "text", "Ops Team", 2025), ("src/tool.py", "code", *by_docs), ("ü b", "text", *by_docs)]
    assert not (tmp_path / "ran").exists()
    assert (titles("weasel"), explain(f"{tmp_path}/a.md", viewer=OPERATOR).page.state) == (["tool.ps1"], "indexed")
    assert "second otter" in body_of(operator().get(results("second")[0].url))
    registry.change(site, {"branch": "stable"})
    assert (run_pass(site)["indexed"], titles("second")) == (1, [])
    registry.change(site, {"branch": "gone"})
    run_pass(site)
    assert (len(results("otter")), site.status.problem.endswith("it has no branch gone")) == (3, True)
    registry.remove(site)
    assert not any((orbweave.home / "sources").iterdir())
