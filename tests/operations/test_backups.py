import gzip
import json
import sqlite3
import sys
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from benchmarks.services import wait_for
from searchsite.accounts import kept_pages
from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Page, PendingRemoval, Site, Takedown
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer
from searchsite.crawls.models import PushToken
from searchsite.errors import InputError
from searchsite.operations.backups import LEFT_OUT, back_up, restore
from searchsite.process.encryption import decrypted
from searchsite.search import engine
from searchsite.search.indexing.indexer import catch_up
from tests.sources.passes import titles, user
from tests.support.corpus import store
from tests.support.installation import path_of
from tests.support.web_server import page_html

STORED = Path(__file__).parents[1] / "stored" / "version-1.backup"
RENEWED = (*LEFT_OUT, "corpus.Installation")
IN_THE_CHANGE_LOG = (
    "checked_change",
    "checked_stamp",
    "checked_access",
)  # a watch's position; a restore starts the log anew


def all_rows():
    def plain(value):
        return bytes(value) if isinstance(value, memoryview) else value

    def rows_of(model):
        names = [field.attname for field in model._meta.concrete_fields if field.name not in IN_THE_CHANGE_LOG]
        return sorted(repr([plain(value) for value in row]) for row in model.objects.values_list(*names))

    return {
        model._meta.label: rows_of(model)
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label not in RENEWED
    }


def test_a_backup_carries_everything_from_sqlite_to_postgresql_and_back(new_installation, site, tmp_path):
    first = new_installation()
    site.tree(6, "otter")
    first.crawl(seeds=site.url(), auth="ann:secret", visible="public")
    ann = User.objects.create_user("ann", password="sea urchin")
    ann.searches.create(query="café", at=timezone.now()).results.create(url=site.url(), position=1, saved=True)
    ann.watches.create(query="narwhal", known=[1, -2])
    PushToken.objects.create(site=Site.objects.get(), digest="abc")
    results, rows = first.api("search", q="otter")["results"], all_rows()
    first.manage("backup", tmp_path / "file")
    assert (tmp_path / "file").stat().st_mode & 0o077 == 0

    for database in ("postgresql", None):
        moved = new_installation(database)
        assert "Restored 1 site and 6 pages" in moved.manage("restore", tmp_path / "file").out
        assert all_rows() == rows
        moved.manage("backup", tmp_path / "file")
        assert moved.api("search", q="otter")["results"] == results
        assert User.objects.create_user("bob").id > ann.id
        site.asked.clear()
        moved.crawl()
        assert all(asked.headers["Authorization"] for asked in site.requests("/n/"))
        assert len(site.paths()) == 6


def test_backup_and_restore_work_while_a_crawl_and_the_site_run(on_each_database, site, tmp_path):
    orbweave = on_each_database

    def served():
        with urllib.request.urlopen(f"{orbweave.origin}/api/search?q=otter") as answer:
            return json.load(answer)["total"]

    site.tree(3000, "otter", delay=0.1)
    orbweave.serve()
    crawl = orbweave.start_crawl(seeds=site.url(), concurrency=1)
    wait_for(served)
    back_up(tmp_path / "file")
    later = orbweave.api("stats")["pages"]
    wait_for(lambda: served() > later)
    assert crawl.poll() is None

    kept = restore(tmp_path / "file")

    crawl.ended()
    restored = orbweave.api("stats")["pages"]
    assert Site.objects.get().status.fetched == restored > 0  # what was only leased is not spent of the budget
    wait_for(lambda: served() == restored)
    assert kept.exists()
    orbweave.crawl(pages=restored + 20)
    assert orbweave.api("search", q="otter")["total"] == orbweave.api("stats")["pages"] > restored


def test_a_backup_has_the_tables_and_the_history_that_the_migrations_make(orbweave, tmp_path):
    def layout(database):
        questions = (
            'SELECT m.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master m, pragma_table_info(m.name) c',
            'SELECT m.name, k."from", k."table" FROM sqlite_master m, pragma_foreign_key_list(m.name) k',
            "SELECT type, name, iif(type = 'table', '', sql) FROM sqlite_master WHERE type != 'trigger'",
            "SELECT app, name FROM django_migrations",
        )
        return [set(database.execute(question)) for question in questions]

    back_up(tmp_path / "file")
    (tmp_path / "copy").write_bytes(gzip.decompress((tmp_path / "file").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        assert layout(copy) == layout(connection.connection)


def edited(folder, statement):
    (folder / "copy").write_bytes(gzip.decompress(STORED.read_bytes()))
    with closing(sqlite3.connect(folder / "copy")) as copy:
        copy.executescript(statement)
    return gzip.compress((folder / "copy").read_bytes())


def test_a_cut_a_foreign_and_a_newer_file_change_nothing(orbweave, tmp_path):
    store({"/": page_html(1, "walrus")})
    whole, rows = STORED.read_bytes(), all_rows()
    refused = [
        (b"", "not an Orbweave backup"),
        (b"just text", "not an Orbweave backup"),
        (whole[:-4], "cut short"),
        (whole[:500] + b"damage" + whole[506:], "not an Orbweave backup"),
        (gzip.compress(gzip.decompress(whole)[:9000]), "cut short"),
        (edited(tmp_path, "PRAGMA application_id=7"), "not an Orbweave backup"),
        (edited(tmp_path, "PRAGMA user_version=2"), "newer release"),
        (edited(tmp_path, "INSERT INTO django_migrations VALUES (999, 'corpus', '9999_new', '')"), "newer release"),
    ]
    for data, message in refused:
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(InputError, match=message):
            restore(tmp_path / "file")

    assert "cannot read" in orbweave.manage("restore", tmp_path / "none", status=2).last_line
    assert all_rows() == rows
    assert orbweave.search("walrus") == ["/"]


def test_a_backup_never_overwrites_the_installation(orbweave, tmp_path):
    for path in (orbweave.home / "orbweave.sqlite3", tmp_path, tmp_path / "no/file"):
        with pytest.raises(InputError, match=str(path)):
            back_up(path)


def test_a_backup_of_version_1_opens_whole(on_each_database):
    orbweave = on_each_database
    store({"/gone": page_html(1, "walrus")})

    assert "Restored 2 sites and 3 pages" in orbweave.manage("restore", STORED).out

    assert (orbweave.search("whiskers"), orbweave.search("walrus")) == (["/news/otter"], [])
    assert orbweave.api("words/whiskers")["pages"][0]["matches"] == 1
    ann = User.objects.get(username="ann")
    assert ann.check_password("sea urchin")
    assert (ann.preferences.theme, ann.watches.get().query) == ("dark", "narwhal")
    assert ann.searches.get(query="otter").results.get(saved=True).url == "https://example.org/news/otter"
    assert PushToken.objects.get(digest=PushToken.digest_of("example")).site.seed == "https://example.org/"
    assert decrypted(Site.objects.get(seed="https://example.org:8443/").auth) == "ann:example"


def test_a_database_of_version_2_opens_whole(on_each_database):
    """It has four sites on one host: two restricted ones in one folder, and one whose seed redirects."""
    assert "Restored 4 sites and 17 pages" in on_each_database.manage("restore", STORED.with_stem("version-2")).out

    assert Site.objects.get(name="Manual").visible == "private"
    registry.change(Site.objects.get(name="Manual"), {"visible": "public"})
    catch_up()

    def found(*groups):
        results = engine.search("lutra", limit=50, viewer=Viewer(True, frozenset(groups))).results
        return {path_of(each.url) for each in results}

    assert found() == found("board") == {"/", "/tea", "/docs/", *(f"/docs/{n}" for n in range(8))}
    assert found("hr") - found() == {"/hr/", "/hr/1", "/hr/2", "/hr/unlinked"}
    assert found("hr", "board") - found("hr") == {"/hr/0", "/hr/start"}
    manual, ann = Site.objects.get(name="Manual"), User.objects.get(username="ann")
    assert (manual.landing, decrypted(manual.cookie), manual.status.held_back) == ("", "key=marzipan", 9)
    assert (kept_pages.results_of(ann).get().title, ann.watches.get().query) == ("Pay", "narwhal")
    assert {search.last_at == search.at for search in ann.searches.all()} == {True}
    assert (removals.confirm(manual), Page.objects.count()) == (9, 8)


def test_a_database_of_version_3_opens_whole(on_each_database):
    """It has pushed documents with their own readers, a takedown, and a site with an encrypted password."""
    restore(STORED.with_stem("version-3"))
    catch_up()

    ada = User.objects.get(username="ada")
    assert [titles("printer", each) for each in (STRANGER, user("bob", "it"), user(ada.reader_name.name))] == [
        ["open"],
        ["it", "open"],
        ["open", "own"],
    ]
    assert titles("tag:paper author:Facilities printer", OPERATOR) == ["open"]
    assert (titles("printer", OPERATOR), Takedown.objects.get().reason) == (
        ["it", "nobody", "open", "own"],
        "A mistake",
    )
    assert (ada.searches.get().results.count(), ada.watches.get().query) == (2, "printer")
    wiki = Site.objects.get(seed="https://wiki.example/")
    assert (wiki.visible, wiki.noindex, decrypted(wiki.auth)) == ("private", "ignore", "ann:example")


def test_the_migrations_keep_a_database_of_version_2_whole_on_postgresql(new_installation, postgres, tmp_path):
    """A restore migrates its copy in SQLite, so this puts the stored rows into PostgreSQL's tables of that version."""
    postgres.execute("CREATE DATABASE version_2")
    orbweave = new_installation(None, DATABASE_URL=postgres.url("version_2"))
    (tmp_path / "copy").write_bytes(gzip.decompress(STORED.with_stem("version-2").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        applied = list(copy.execute("SELECT app, max(name) FROM django_migrations GROUP BY app"))
        tables = MigrationExecutor(connection).migrate(applied).apps.get_models(include_auto_created=True)
        with transaction.atomic(), connection.cursor() as cursor:
            for model in tables:
                table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
                names = ", ".join(f'"{column}"' for column in columns)
                for row in copy.execute(f"SELECT {names} FROM {table}"):
                    values = [each if each is None or isinstance(each, bytes) else str(each) for each in row]
                    cursor.execute(f"INSERT INTO {table} ({names}) VALUES %s ON CONFLICT DO NOTHING", [tuple(values)])
            for statement in connection.ops.sequence_reset_sql(no_style(), tables):
                cursor.execute(statement)

    orbweave.manage("migrate")
    catch_up()
    assert engine.search("otter").total == 2
    registry.change(Site.objects.get(name="Manual"), {"visible": "public"})
    catch_up()

    totals = [
        engine.search("otter", viewer=Viewer(True, frozenset(each))).total for each in ((), {"hr"}, {"hr", "board"})
    ]
    assert (totals, PendingRemoval.objects.count()) == ([11, 15, 17], 9)


KILLED_AT = """
import os, sys
from searchsite.startup import load_django
load_django()
from pathlib import Path
from searchsite.operations import backups
job, path, owner, step = sys.argv[1:]
setattr(getattr(backups, owner), step, lambda *_: os.kill(os.getpid(), 9))
getattr(backups, job)(Path(path))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the compressed file has a name while it is written")
def test_a_killed_backup_or_restore_leaves_no_copy_of_the_database(orbweave, tmp_path):
    Site.objects.create(seed="http://127.0.0.1:9/")
    (tmp_path / "file").write_text("older")

    def files():
        found = [*tmp_path.rglob("*"), *orbweave.home.rglob("*")]
        return {path for path in found if path.is_file() and not path.name.startswith("orbweave.sqlite3")}

    before = files()
    for step in (("back_up", tmp_path / "file", "PendingFile", "publish"), ("restore", STORED, "changes", "restart")):
        assert orbweave.start(sys.executable, "-c", KILLED_AT, *step).ended().status == -9

    assert {path.name for path in files() - before} <= {"secret-key", "setup.lock", "waiting-to-write.lock"}
    assert ((tmp_path / "file").read_text(), Site.objects.get().seed) == ("older", "http://127.0.0.1:9/")
