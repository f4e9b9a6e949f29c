"""What every entry point does first, and how every one of them ends on a fault."""

import atexit
import gc
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.db import Error as DatabaseError
from django.db import connection

from searchsite.config import config
from searchsite.errors import InputError, OrbweaveError
from searchsite.process import home

FULL_DISK_BYTES = 2**20  # a failed write may have left a little room


def load_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "searchsite.settings")
    # A crawl makes millions of objects and few cycles. At the default threshold, garbage collection takes 10% of it.
    gc.set_threshold(500_000, 10, 10)
    django.setup()


def freeze_modules() -> None:
    """Spares garbage collections what lives as long as the process, and spares the last ones altogether.

    For Orbweave's own commands alone: another program's files might rely on those to be flushed and closed.
    """
    gc.freeze()
    atexit.register(gc.freeze)


def open_database() -> None:
    """SQLite is made and migrated here. A shared database is migrated only when its operator says so."""
    from django.core.management import call_command

    home.make_private()
    if connection.vendor != "sqlite":
        if _lacks_migrations():
            raise OrbweaveError("the database is not up to date: run `manage.py migrate` first")
        return
    with home.setup_lock():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")
        if _lacks_migrations():
            call_command("migrate", verbosity=0, skip_checks=True)


def _lacks_migrations() -> bool:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def as_fault(error: BaseException) -> OrbweaveError | None:
    """The error as one line, unless it is a bug."""
    if isinstance(error, OrbweaveError):
        return error
    detail = " ".join(str(error).split())[:300]
    if isinstance(error, DatabaseError):
        if connection.vendor == "sqlite" and _is_disk_full():  # SQLite may say only "disk I/O error"
            detail = f"the disk of {config().home} is full. Free some space, or move ORBWEAVE_HOME"
        return OrbweaveError(f"the database failed: {detail}")
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return OrbweaveError(f"{place}{error.strerror or detail}")
    return None


def _is_disk_full() -> bool:
    return config().home.exists() and shutil.disk_usage(config().home).free < FULL_DISK_BYTES


@contextmanager
def ending_on_one_line() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # pages may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8" if sys.stdout.encoding == "ascii" else None, errors="replace")
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader closed the pipe, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if not (fault := as_fault(error)):
            raise
        sys.stdout.flush()
        print(f"{'Error' if isinstance(fault, InputError) else 'Failed'}: {fault}", file=sys.stderr)
        sys.exit(fault.exit_status)
