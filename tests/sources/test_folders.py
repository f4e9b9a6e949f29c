import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.services import wait_for
from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Url
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR, STRANGER
from searchsite.errors import InputError
from searchsite.operations import takedowns
from searchsite.operations.diagnosis.why import apply_fix, explain
from searchsite.sources import passes
from tests.sources.passes import add, results, run_pass, titles, user
from tests.support.web_server import filler
from tests.web.visitors import body_of, operator, signed_in, texts, visitor


@pytest.fixture
def share():
    """Not under pytest's own folder, which only its owner may enter."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()


def write(root, *paths, text="otter"):
    for path in (root / each for each in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {path.stem}\n\nOf the {text}. {filler(path.stem)}\n")


def notes(count, folder=""):
    return [f"{folder}note{letter}.md" for letter in "abcdefghijklmnop"[:count]]


def test_only_what_has_changed_is_read_and_the_rest_is_left_out(on_each_database, share, tmp_path):
    write(share, "a.md", "Pläne 2027/b #2.md", ".git/c.md", "~$d.md", ".~lock.e.md#", "f.md~", "g.zip")
    write(tmp_path, "outside.md")
    (share / "link.md").symlink_to(tmp_path / "outside.md")
    (share / "linked").symlink_to(tmp_path)
    os.mkfifo(share / "pipe.md")
    (share / os.fsdecode(b"caf\xe9.txt")).write_text("A name in Latin-1, and a walrus.")
    site = add(share, link="https://files.example.org/team")

    assert run_pass(site) == {"indexed": 3, "skipped": 1}
    wanted = ["https://files.example.org/team/" + path for path in ("a.md", "Pl%C3%A4ne%202027/b%20%232.md")]
    assert ([each.url for each in results("otter")], titles("otter", user("ann"))) == (wanted, [])
    assert len(results("walrus")) == 1

    write(share, "a.md", text="beaver")
    (share / "Pläne 2027/b #2.md").unlink()
    assert run_pass(site) == {"indexed": 1, "unchanged": 2}
    assert (titles("beaver"), titles("otter"), Url.objects.filter(address__contains="2027").count()) == (["a"], [], 0)


def test_an_empty_folder_and_a_mass_removal_wait_for_the_operator_but_a_move_does_not(orbweave, share):
    write(share / "old", *notes(10))
    run_pass(site := add(share))
    (share / "old").rename(share / "new")
    run_pass(site)
    assert (len(results("otter")), site.status.held_back, "/new/" in results("otter")[0].url) == (10, 0, True)

    (share / "new").rename(share / ".away")
    run_pass(site)
    assert (len(results("otter")), site.status.outages, "not be mounted" in site.status.problem) == (10, 1, True)
    (share / ".away").rename(share / "new")
    for name in notes(7):
        (share / "new" / name).unlink()
    run_pass(site)
    assert (len(results("otter")), site.status.outages, site.status.held_back) == (10, 0, 7)
    assert (removals.confirm(site), len(results("otter"))) == (7, 3)


def test_a_folder_that_cannot_be_listed_loses_nothing_and_one_that_is_denied_is_hidden(orbweave, share, monkeypatch):
    write(share, "a.md", "flaky/b.md", "closed/c.md")
    run_pass(site := add(share))
    errors, scandir = {"flaky": OSError(5, "Input/output error"), "closed": PermissionError(13, "Denied")}, os.scandir

    def failing(path):
        if error := errors.get(Path(path).name):
            raise error
        return scandir(path)

    monkeypatch.setattr(os, "scandir", lambda path: scandir(path) if isinstance(path, int) else failing(path))
    run_pass(site)
    assert (titles("otter"), "Input/output error" in site.status.current_problem) == (["a", "b"], True)
    errors.clear()
    run_pass(site)
    assert (titles("otter"), site.status.current_problem) == (["a", "b", "c"], "")


def test_a_pass_that_is_stopped_goes_on_where_it_was(orbweave, share, monkeypatch):
    monkeypatch.setattr(passes, "WRITES_AT_ONCE", 4)
    write(share, *notes(10))
    site = add(share)

    assert run_pass(site, lambda: Url.objects.count() >= 4) == {"indexed": 4}
    assert site.status.pass_open
    assert run_pass(site) == {"indexed": 6, "unchanged": 4}


def test_a_folder_inside_another_has_its_own_readers_at_once(orbweave, share):
    write(share, "all.md", "hr/pay.md", "hr2/open.md")
    run_pass(outer := add(share, visible="public"))
    inner = add(share / "hr", visible="hr")
    assert titles("otter", STRANGER) == ["all", "open"]
    for site in (outer, inner):
        run_pass(site)
    assert (titles("otter", STRANGER), titles("otter", user("ann", "hr"))) == (["all", "open"], ["all", "open", "pay"])


def test_removing_an_inner_source_publishes_none_of_its_files(orbweave, share):
    write(share, "all.md", "Löhne, 2024/pay.md", "drafts/c.md")
    outer = add(share, visible="public", exclude="/drafts/*")
    run_pass(inner := add(share / "Löhne, 2024", visible="hr"))
    registry.remove(inner)
    run_pass(outer)
    assert titles("otter") == ["all"]


@pytest.mark.parametrize(("outer", "inner"), [("link", "team/hr"), ("team", "link/hr")])
def test_a_symbolic_link_in_a_seed_hides_no_nesting(orbweave, share, outer, inner):
    write(share, "team/all.md", "team/hr/pay.md")
    (share / "link").symlink_to(share / "team")
    run_pass(site := add(share / outer, visible="public"))
    add(share / inner)
    assert titles("otter", STRANGER) == ["all"]
    run_pass(site)
    assert titles("otter", STRANGER) == ["all"]
    with pytest.raises(InputError, match="the same folder"):
        add((share / inner).parent)


def test_a_file_is_handed_out_whatever_its_name(orbweave, share):
    for name in (os.fsdecode(b"lat\xe9.txt"), "new\nline.txt", "100%41.txt", "100A.txt"):
        (share / name).write_text(f"otter {filler(ascii(name))}")
    run_pass(add(share))

    client = operator()
    assert {body_of(client.get(each.url)) for each in results("otter")} == {
        each.read_text() for each in share.iterdir()
    }


def test_patterns_takedowns_and_why_know_a_file_by_its_place(orbweave, share):
    write(share, "a.md", "b.md", "drafts/c.md", "d.xyz")
    run_pass(site := add(share, link="https://files.example.org/"))
    registry.change(site, {"exclude": "/drafts/*"})
    takedowns.add(url="https://files.example.org/b.md", reason="Private", made_by="ann")
    write(share, "b.md", text="otter again")
    run_pass(site)

    assert titles("otter") == ["a"]
    said = {
        name: explain(f"{share}/{name}", viewer=OPERATOR).steps[-1].text for name in ("a.md", "drafts/c.md", "d.xyz")
    }
    assert ("indexed" in said["a.md"], "/drafts/*" in said["drafts/c.md"], "not read" in said["d.xyz"]) == (True,) * 3
    assert explain("https://files.example.org/a.md", viewer=STRANGER).page.state == "unknown"


def test_why_offers_to_stop_excluding_a_file(orbweave, share):
    write(share, "a.md", "drafts/c.md")
    run_pass(site := add(share, exclude="/drafts/*,*.log"))

    explained = explain(f"{share}/drafts/c.md", viewer=OPERATOR)
    assert (explained.page.state, explained.fix.label) == ("skipped", "Stop excluding /drafts/*")
    apply_fix(f"{share}/drafts/c.md", OPERATOR)
    site.refresh_from_db()
    run_pass(site)
    assert (site.exclude, sorted(titles("otter"))) == ("*.log", ["a", "c"])


def test_a_file_with_no_link_is_handed_out_as_a_download_to_those_who_may_see_it(orbweave, share, tmp_path):
    (share / "page ü.html").write_text("<title>Page</title><script>alert(1)</script><p>An otter.")
    run_pass(add(share, visible="users", name="Team"))
    ada = signed_in()
    [result] = ada.get("/api/search", {"q": "otter"}).json()["results"]
    path = urlsplit(result["url"]).path
    answer = ada.get(path)

    assert result["url"].startswith("http://localhost/files/")
    assert ("alert(1)" in body_of(answer), answer["Content-Type"]) == (True, "application/octet-stream")
    assert answer["Content-Disposition"].startswith("attachment")
    assert visitor().get(path).status_code == 404
    assert texts(ada.get("/search", {"q": "otter"}), ".result .address") == ["Team › page ü.html"]
    assert "An otter" in ada.get("/api/read", {"url": result["url"]}).json()["markdown"]
    assert result["url"] in body_of(ada.get("/history/export"))
    (tmp_path / "secret").write_text("hunter2")
    (share / "page ü.html").unlink()
    (share / "page ü.html").symlink_to(tmp_path / "secret")
    assert ada.get(path)["Location"].startswith("/read?")


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setfacl"), reason="needs root and setfacl")
def test_readers_are_those_whom_the_kernel_lets_read(orbweave, share):
    """Each of these is a user and a group of every Debian system."""
    people = {"games": ["mail"], "man": ["news"], "lp": ["mail", "news"], "proxy": []}
    rights = {
        "open.md": "", "own.md": "chown games own.md; chmod 600 own.md", "mail/": "chgrp mail mail; chmod 750 mail",
        "mail/in.md": "", "mail/both.md": "chgrp news mail/both.md; chmod 640 mail/both.md",
        "not.md": "chgrp news not.md; chmod 604 not.md",
        "acl.md": "chmod 600 acl.md; setfacl -m u:proxy:r,g:news:r acl.md",
        "masked.md": "chmod 600 masked.md; setfacl -m u:proxy:r,m::- masked.md",
        "denied.md": "setfacl -m u:lp:- denied.md",
    }  # fmt: skip
    files = [path for path in rights if path.endswith(".md")]
    write(share, *files)
    subprocess.run("; ".join(["chmod -R a+rX .", *filter(None, rights.values())]), shell=True, cwd=share, check=True)
    run_pass(site := add(share, visible="users", permissions="source"))

    for name, groups in people.items():
        become = {"user": name, "group": name, "extra_groups": groups, "capture_output": True, "check": False}
        readable = [Path(path).stem for path in files if not subprocess.run(["cat", share / path], **become).returncode]  # noqa: PLW1510
        assert titles("otter", user(name, *groups)) == sorted(readable), name
    share.chmod(0o700)
    run_pass(site)
    assert (titles("otter", user("lp", "mail", "news")), len(results("otter"))) == ([], len(files))


def test_asking_for_the_sources_permissions_hides_everything_until_they_are_known(orbweave, share):
    write(share, "a.md")
    (share / "a.md").chmod(0o644)
    run_pass(site := add(share, visible="public"))
    registry.change(site, {"permissions": "source"})
    assert titles("otter", STRANGER) == []
    assert (run_pass(site), titles("otter", STRANGER)) == ({"unchanged": 1}, ["a"])


def test_a_form_takes_only_the_folders_that_are_set(orbweave, share):
    (share / "open").mkdir()
    (share / "open/out").symlink_to("/etc")
    client, fields = operator(), {"kind": "general", "scope": "path", "depth": 20, "pages": 100_000}
    orbweave.set(folders=share / "open")

    for seed in (share, share / "open/out", f"{share}/open/..", "git+file:///etc", "s3://bucket", "git@host:o/r.git"):
        for address in ("/dashboard", "/admin/corpus/site/add/"):
            assert "sites add" in body_of(client.post(address, fields | {"seed": seed})), (seed, address)
    page = client.post("/dashboard", fields | {"seed": share / "open"}, follow=True)
    assert (registry.listed().get().visible, "Folder" in page.text) == ("private", True)


def test_the_terminal_and_the_schedule_keep_a_folder_current(orbweave, share, tmp_path):
    write(share, "a.md")
    (tmp_path / "sites.toml").write_text(f'[[site]]\nseed = "{os.path.relpath(share, tmp_path)}"\nvisible = "public"')
    orbweave.manage("sites", "apply", tmp_path / "sites.toml")
    assert "1  indexed" in orbweave.crawl().out
    assert orbweave.manage("sites", "export").out == f'[[site]]\nseed = "{share.as_uri()}"\nvisible = "public"\n'
    assert "no effect" in orbweave.manage("sites", "add", share, "--branch", "main", status=2).last_line

    write(share, "b.md")
    orbweave.set(revisit_min_seconds=1).serve(share)
    wait_for(lambda: titles("otter") == ["a", "b"])
    write(share, "c.md")
    wait_for(lambda: titles("otter") == ["a", "b", "c"])
