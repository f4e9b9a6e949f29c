"""A backup is a gzipped SQLite database with this release's tables, whatever database it was taken from.

It carries its own migration history, so a later release migrates a copy of it before it restores the rows.
"""

import gzip
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from searchsite import home
from searchsite.corpus import changes, rows
from searchsite.corpus.locking import writing
from searchsite.corpus.models import Installation, Site
from searchsite.corpus.models.installation import new_stamp
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from searchsite.search import refresh

APPLICATION_ID, FORMAT_VERSION = 0x4F524257, 1  # "ORBW"
COPY = "backup"
LEFT_OUT = ("corpus.Change", "crawls.Worker", "sessions.Session")
ROWS_AT_ONCE = 500


def back_up(path: Path) -> None:
    """Crawls and searches go on meanwhile. An older file at the path stays until the new one is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")
    if path.resolve().parent == home.folder().resolve() and path.name.startswith(("orbweave.sqlite3", "secret-key")):
        raise InputError(f"{path} is the installation's own file")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".orbweave-") as folder:
        database, packed = Path(folder, "copy"), Path(folder, "packed")
        with _opened(database), _snapshot(), transaction.atomic(using=COPY):
            _copy(DEFAULT_DB_ALIAS, COPY)
        with closing(sqlite3.connect(database)) as copy:
            copy.executescript(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={FORMAT_VERSION}")
        with open(os.open(packed, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            with database.open("rb") as plain, gzip.open(file, "wb", compresslevel=1) as zipped:
                shutil.copyfileobj(plain, zipped)
            file.flush()
            os.fsync(file.fileno())
        packed.replace(path)


def restore(path: Path) -> Path | None:
    """Replace everything, in one transaction. Returns the backup that was first made of what was there."""
    from django.contrib.auth.models import User

    with tempfile.TemporaryDirectory(dir=home.folder()) as folder:
        database, kept = Path(folder, "copy"), None
        _unpack(path, database)
        if Site.objects.exists() or User.objects.exists():
            kept = home.folder("backups") / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.backup"
            back_up(kept)
        with _opened(database), writing():
            _copy(COPY, DEFAULT_DB_ALIAS)
            apps.get_model("sessions.Session").objects.all().delete()  # user ids may now be other people's
            runs.active().update(state=CrawlRun.State.STOPPED, outcome="Restored from a backup.", stop_requested=True)
            runs.release_abandoned()
            Installation.objects.update(dictionary_stamp=new_stamp(), ranks_stamp=new_stamp())
            changes.restart()
            changes.log_barrier()
    refresh.refresh_all()
    return kept


def _unpack(path: Path, database: Path) -> None:
    try:
        with gzip.open(path) as zipped, database.open("wb") as plain:
            start = zipped.read(100)
            if not start.startswith(b"SQLite format 3\0") or int.from_bytes(start[68:72]) != APPLICATION_ID:
                raise InputError(f"{path} is not an Orbweave backup")
            plain.write(start)
            shutil.copyfileobj(zipped, plain)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is not an Orbweave backup, or is cut short or damaged") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    known = MigrationLoader(None).disk_migrations.keys()
    if int.from_bytes(start[60:64]) > FORMAT_VERSION or _migrations_in(database, path) - known:
        raise InputError(f"{path} was made by a newer release of Orbweave: upgrade first")


def _migrations_in(database: Path, path: Path) -> set[tuple[str, str]]:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(database)) as copy:
        if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return set(copy.execute("SELECT app, name FROM django_migrations"))
    raise InputError(f"{path} is cut short or damaged")


@contextmanager
def _opened(database: Path) -> Iterator[None]:
    """The file as a second database, migrated to this release."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    connections.settings[COPY] = connections.settings[DEFAULT_DB_ALIAS] | {
        "ENGINE": "django.db.backends.sqlite3", "NAME": database, "OPTIONS": options,
    }  # fmt: skip
    try:
        call_command("migrate", database=COPY, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[COPY].close()
        del connections[COPY], connections.settings[COPY]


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
        rows.delete(model._base_manager.using(target).all())
        names = [field.attname for field in model._meta.concrete_fields]
        found = model._base_manager.using(source).order_by().values_list(*names).iterator(ROWS_AT_ONCE)
        for batch in rows.batches(found, ROWS_AT_ONCE):
            rows.insert(model, names, batch, using=target)
    with connections[target].cursor() as cursor:
        for statement in connections[target].ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
