import gzip
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry, reporting
from searchsite.corpus.sites.options import PARSERS
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.errors import InputError
from searchsite.operations.backups import back_up, restore
from searchsite.process.encryption import decrypted, encrypted, is_encrypted
from searchsite.search import engine, refresh
from tests.support.web_server import Answer, page_html
from tests.web.visitors import main_text, operator

VERSION_2 = Path(__file__).parents[2] / "stored" / "version-2.backup"  # its site "Manual" has the cookie key=marzipan
SECRETS = {
    "auth": "ann:hunter2", "header": "X-Key: hunter2", "cookie": "id=hunter2", "login_as": "ann:hunter2",
    "proxy": "http://ann:hunter2@127.0.0.1:9",
}  # fmt: skip


def database_files(orbweave):
    """Read by another process: closing a file here would drop SQLite's locks on it."""
    copy = "import sys, pathlib; print([each.read_bytes() for each in pathlib.Path(sys.argv[1]).glob('*.sqlite3*')])"
    return orbweave.start(sys.executable, "-c", copy, orbweave.home).ended().out


def test_no_secret_stands_in_the_database_or_a_backup(orbweave, tmp_path):
    site = Site.objects.create(seed="https://a.example/", **SECRETS)
    registry.change(site, {"cookie": "other=hunter2"})
    back_up(tmp_path / "file")

    files = database_files(orbweave) + str(gzip.decompress((tmp_path / "file").read_bytes()))

    assert ("a.example" in files, "hunter2" in files) == (True, False)
    assert decrypted(Site.objects.get().cookie) == "other=hunter2"


@pytest.mark.parametrize("name", SECRETS)
def test_a_stored_secret_cannot_be_typed_in_to_have_it_decrypted(orbweave, name):
    stored = encrypted(SECRETS[name])
    with pytest.raises(InputError):
        PARSERS[name](stored)
    assert not is_encrypted(parse_seed(f"https://{stored}@a.example/").auth)


def test_a_secret_of_any_length_comes_back(orbweave):
    secrets = ["ä:" + "x" * length for length in range(70)]
    assert [decrypted(encrypted(secret)) for secret in secrets] == secrets


def test_the_homes_key_still_opens_its_secrets_once_the_variable_is_set(orbweave):
    orbweave.set(secret_key="")
    stored = encrypted("ann:hunter2")
    orbweave.set(secret_key="another")
    assert decrypted(stored) == "ann:hunter2"


def test_a_restore_with_another_key_keeps_all_else_and_asks_again(new_installation, site, tmp_path):
    orbweave, command_lines = new_installation(), []

    def front_page(asked):
        command_lines.append(Path(f"/proc/{orbweave.processes[-1].pid}/cmdline").read_text())
        return Answer(page_html("/", "otter"))

    site.answers["/"] = front_page
    arguments = ["-a", f"seeds={site.url()}", "-a", "cookie=id=hunter2"]
    assert orbweave.start(sys.executable, "-m", "scrapy", "crawl", "dictionary", *arguments).ended().status == 0
    assert ("crawl" in command_lines[0], "hunter2" in command_lines[0]) == (True, False)
    back_up(tmp_path / "file")
    orbweave = new_installation(ORBWEAVE_SECRET_KEY="another")
    site.asked.clear()

    assert "until you enter its `cookie` again" in orbweave.manage("restore", tmp_path / "file").out

    assert "`cookie` must be entered again" in orbweave.crawl(status=1).last_line
    assert (site.asked, orbweave.search("otter"), engine.search("otter", viewer=OPERATOR).total) == ([], [], 1)
    assert "until you enter its “Cookie” again" in main_text(operator().get("/dashboard"))
    assert reporting.secrets_notice(registry.change(Site.objects.get(), {"cookie": "id=hunter2"})) == ""


def test_an_old_backup_is_restored_without_its_clear_text(orbweave):
    restore(VERSION_2)
    assert "marzipan" not in database_files(orbweave)


def test_the_upgrade_closes_sites_and_files_and_leaves_no_clear_text(new_installation):
    orbweave = new_installation(None, ORBWEAVE_SECRET_KEY="")
    orbweave.home.mkdir(mode=0o755)
    (file := orbweave.home / "orbweave.sqlite3").write_bytes(gzip.decompress(VERSION_2.read_bytes()))
    file.chmod(0o644)
    with closing(sqlite3.connect(file)) as old:
        old.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF;"
            "CREATE TABLE removed AS SELECT cookie FROM corpus_site, corpus_url, corpus_link; DROP TABLE removed;"
            "UPDATE corpus_site SET visible = 'private' WHERE visible = 'hr'; UPDATE corpus_site SET exclude = ''"
        )

    said = orbweave.manage("sites", "list").out

    assert "marzipan" not in database_files(orbweave)
    assert [each.name for each in orbweave.home.iterdir() if each.stat().st_mode & 0o077] == []
    manual, around = Site.objects.get(name="Manual"), Site.objects.get(visible="public")
    assert (manual.visible, decrypted(manual.cookie)) == ("private", "key=marzipan")
    assert f"Pages of {around.seed} that lie in its scope" in said
    refresh.refresh_all()
    viewers = (Viewer(), Viewer(True, frozenset({"private"})), OPERATOR)
    assert [engine.search("lutra", viewer=each).total for each in viewers] == [2, 6, 17]
    assert "Private until you say who may see it" in main_text(operator().get("/dashboard"))


def test_cryptography_is_not_loaded_without_a_secret(orbweave):
    Site.objects.create(seed="https://a.example/", auth="env:A")
    imports = orbweave.start(sys.executable, "-X", "importtime", "manage.py", "sites", "list").ended().err
    assert ("searchsite.process.encryption" in imports, "cryptography" in imports) == (True, False)
