"""Deferred writes that outlive their process. Each waits in a file in the home until it has been committed."""

import json
import logging
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from filelock import FileLock

from searchsite.config import config
from searchsite.process import home
from searchsite.process.deferred_writes import write_soon

logger = logging.getLogger(__name__)

FOLDER = "unwritten"
SECONDS_FOR_LEFTOVERS = 0.5

Values = dict[str, Any]  # as JSON
_kinds: list["DurableWrites"] = []


class DurableWrites:
    """Make one on import. After a kill, `write` may get the same values a second time."""

    def __init__(self, name: str, write: Callable[[Values], object]) -> None:
        self._name, self._write = name, write
        _kinds.append(self)

    def put(self, key: str, values: Values) -> None:
        """It takes the place of one with this key that still waits."""
        try:
            with tempfile.NamedTemporaryFile("w", dir=home.folder(FOLDER), delete=False) as file:
                json.dump(values, file)
            with _lock():
                Path(file.name).replace(self._path(key))
        except OSError as error:
            logger.warning("A write waits in memory alone, since the home takes no file: %s", error.strerror)
            write_soon(partial(self._write, values))
        else:
            self.write_soon(key)

    def get(self, key: str) -> Values | None:
        with suppress(FileNotFoundError, ValueError):  # a power cut may leave an empty file
            return dict(json.loads(self._path(key).read_bytes()))
        return None

    def waiting(self, prefix: str = "") -> list[str]:
        """Their keys, in order."""
        paths = (config().home / FOLDER).glob(self._path(f"{prefix}*").name)
        return sorted(path.stem.removeprefix(f"{self._name}-") for path in paths)

    def write_soon(self, key: str) -> None:
        write_soon(partial(self.write_now, key))

    def write_now(self, key: str) -> None:
        """In the caller's transaction."""
        if values := self.get(key):
            self._write(values)
        transaction.on_commit(partial(self._discard, key, values), robust=True)

    def _discard(self, key: str, written: Values | None) -> None:
        with _lock():
            if self.get(key) == written:
                self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return config().home / FOLDER / f"{self._name}-{key}.json"


def resume() -> None:
    """Take up what earlier processes have left. This waits only a moment for it."""
    if leftovers := [(kind, key) for kind in _kinds for key in kind.waiting()]:
        thread = threading.Thread(target=_write_all, args=(leftovers,), daemon=True)
        thread.start()
        thread.join(SECONDS_FOR_LEFTOVERS)


def _write_all(leftovers: list[tuple[DurableWrites, str]]) -> None:
    with closing(connection):
        for kind, key in leftovers:
            kind.write_soon(key)


def _lock() -> FileLock:
    return FileLock(config().home / "unwritten.lock", poll_interval=0.002)
