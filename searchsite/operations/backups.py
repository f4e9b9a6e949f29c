"""A backup is a gzipped SQLite database with this release's tables, whatever database it was taken from.

It carries its own migration history, so a later release migrates a copy of it before it restores the rows.
"""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Installation, Site
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.writing import changes
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from searchsite.operations.pending_file import PendingFile
from searchsite.process import home
from searchsite.search import refresh
from searchsite.search.indexing import indexer

APPLICATION_ID, FORMAT_VERSION = 0x4F524257, 1  # "ORBW"
COPY = "backup"
ROLLBACK_JOURNAL = b"\1\1"  # in the header, in place of write-ahead logging, which needs files with names
LEFT_OUT = ("corpus.Change", "crawls.Worker", "sessions.Session")
ROWS_AT_ONCE = 500


def back_up(path: Path) -> None:
    """Crawls and searches go on meanwhile. An older file at the path stays until the new one is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")
    if path.resolve().parent == home.folder().resolve() and path.name.startswith(("orbweave.sqlite3", "secret-key")):
        raise InputError(f"{path} is the installation's own file")
    try:
        pending = PendingFile(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    with pending:
        _pack(pending)
        pending.publish()


def _pack(pending: PendingFile) -> None:
    with _second_database(pending.path.parent) as (alias, plain):
        _create_tables(alias)
        with _snapshot(), transaction.atomic(using=alias):
            _copy(DEFAULT_DB_ALIAS, alias)
        with connections[alias].cursor() as cursor:
            cursor.execute(f"PRAGMA application_id={APPLICATION_ID}")
            cursor.execute(f"PRAGMA user_version={FORMAT_VERSION}")
        with gzip.GzipFile("", "wb", 1, pending.file) as zipped:
            shutil.copyfileobj(plain, zipped)


def restore(path: Path) -> Path | None:
    """Replace everything, in one transaction. Returns the backup that was first made of what was there."""
    from django.contrib.auth.models import User

    with _second_database(home.folder()) as (alias, plain), ExitStack() as cleanup:
        _unpack(path, plain, alias)
        call_command("migrate", database=alias, verbosity=0, skip_checks=True)
        kept = None
        if Site.objects.exists() or User.objects.exists():
            name = f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.backup"
            kept = cleanup.enter_context(PendingFile(home.folder("backups") / name))
            _pack(kept)
        with writing():
            _copy(alias, DEFAULT_DB_ALIAS)
            apps.get_model("sessions.Session").objects.all().delete()  # user ids may now be other people's
            runs.active().update(state=CrawlRun.State.STOPPED, outcome="Restored from a backup.", stop_requested=True)
            runs.release_abandoned(died=False)
            Installation.objects.update(dictionary_stamp=new_stamp(), ranks_stamp=new_stamp())
            changes.restart()
            changes.log_barrier()
            indexer.prepare()
            if kept:  # just before the commit: a restore that ends sooner has replaced nothing
                kept.publish()
    refresh.refresh_all()
    return kept.path if kept else None


def _unpack(path: Path, plain: IO[bytes], alias: str) -> None:
    try:
        with gzip.open(path) as zipped:
            start = zipped.read(100)
            if not start.startswith(b"SQLite format 3\0") or int.from_bytes(start[68:72]) != APPLICATION_ID:
                raise InputError(f"{path} is not an Orbweave backup")
            plain.write(start[:18] + ROLLBACK_JOURNAL + start[20:])
            shutil.copyfileobj(zipped, plain)
            plain.flush()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is not an Orbweave backup, or is cut short or damaged") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    known = MigrationLoader(None).disk_migrations.keys()
    if int.from_bytes(start[60:64]) > FORMAT_VERSION or _migrations_in(alias, path) - known:
        raise InputError(f"{path} was made by a newer release of Orbweave: upgrade first")


def _migrations_in(alias: str, path: Path) -> set[tuple[str, str]]:
    with suppress(DatabaseError), connections[alias].cursor() as cursor:
        if cursor.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return set(cursor.execute("SELECT app, name FROM django_migrations"))
    raise InputError(f"{path} is cut short or damaged")


@contextmanager
def _second_database(folder: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """An empty SQLite database, as Django's alias for it and as an open file. Its name is removed as soon as
    SQLite has opened it, so a killed process leaves no copy behind. That needs the journal to be in memory."""
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=".orbweave-")
    alias = f"{COPY}{descriptor}"  # a restore has two at once
    options = {"init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY"}
    connections.settings[alias] = connections.settings[DEFAULT_DB_ALIAS] | {
        "ENGINE": "django.db.backends.sqlite3", "NAME": name, "OPTIONS": options,
    }  # fmt: skip
    with open(descriptor, "r+b") as file:
        try:
            try:
                connections[alias].ensure_connection()
            finally:
                Path(name).unlink()
            yield alias, file
        finally:
            connections[alias].close()
            del connections[alias], connections.settings[alias]


def _create_tables(alias: str) -> None:
    """Straight from the models: running every migration would take seconds, and end with the same tables."""
    with connections[alias].schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
    history = MigrationRecorder(connections[alias])
    for app, name in MigrationLoader(None).graph.nodes:
        history.record_applied(app, name)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read inside sees the database at one moment, and holds up no writer."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy(source: str, target: str) -> None:
    tables: list[type[models.Model]] = [
        m for m in apps.get_models(include_auto_created=True) if m._meta.label not in LEFT_OUT
    ]
    for model in tables:
        bulk.delete(model._base_manager.using(target).all())
        names = [field.attname for field in model._meta.concrete_fields]
        found = model._base_manager.using(source).order_by().values_list(*names).iterator(ROWS_AT_ONCE)
        for batch in bulk.batches(found, ROWS_AT_ONCE):
            bulk.insert(model, names, batch, using=target)
    with connections[target].cursor() as cursor:
        for statement in connections[target].ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
