"""What the web processes of one `serve` must agree on: limits, metrics, and lookups that wait for the database.

It lives in the memory of their supervisor, so it needs no lock in the database and leaves nothing on disk. A process
that has no supervisor keeps its own.
"""

import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import wraps
from multiprocessing.connection import Connection
from typing import Any, Generic, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_supervisor: Connection | None = None
_lock = threading.Lock()
_functions: dict[str, Callable[..., Any]] = {}
_dicts: dict[str, dict[Any, tuple[Any, int]]] = {}  # each value with the id of the process that put it there


def shared(function: Callable[P, R], *, waits: bool = True) -> Callable[P, R]:
    """Run the function in the supervisor, one call at a time. It must be quick, and touch nothing but memory."""
    name = f"{function.__module__}.{function.__qualname__}"
    _functions[name] = function

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        with _lock:
            if _supervisor:
                with suppress(EOFError, OSError):  # it was killed, and this process is finishing its requests
                    _supervisor.send((name, args, kwargs, waits))
                    result: Any = _supervisor.recv() if waits else None
                    if isinstance(result, Exception):
                        raise result
                    return cast(R, result)
            return function(*args, **kwargs)

    return call


def shared_without_waiting(function: Callable[P, None]) -> Callable[P, None]:
    """For what every search does: the way there and back would take a twentieth of its time."""
    return shared(function, waits=False)


def attach(supervisor: Connection) -> None:
    global _supervisor, _lock
    _supervisor, _lock = supervisor, threading.Lock()  # a thread of the supervisor may have held it during the fork


def answer(process: Connection, pid: int) -> None:
    """In the supervisor: answer a process until it ends. The writes that it had deferred will then never be made."""
    with suppress(EOFError, OSError):
        while True:
            name, args, kwargs, waits = process.recv()
            try:
                with _lock:
                    result = _functions[name](*args, **kwargs)
            except Exception as error:
                result = error
            if waits:
                process.send(result)
    with _lock:
        for name, entries in _dicts.items():
            _dicts[name] = {key: entry for key, entry in entries.items() if entry[1] != pid}


class SharedDict(Generic[K, V]):
    """An entry lasts no longer than the process that put it there. Values come back as copies."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, key: K) -> V | None:
        value: V | None = _get(self._name, key)
        return value

    def items(self) -> list[tuple[K, V]]:
        return _items(self._name)

    def put(self, key: K, value: V) -> None:
        _put(self._name, key, value, os.getpid())

    def discard(self, key: K, only_if: V | None = None) -> None:
        _discard(self._name, key, only_if)


@shared
def _get(name: str, key: Hashable) -> Any:
    return _dicts.get(name, {}).get(key, (None,))[0]


@shared
def _items(name: str) -> list[tuple[Any, Any]]:
    return [(key, value) for key, (value, _) in _dicts.get(name, {}).items()]


@shared
def _put(name: str, key: Hashable, value: object, pid: int) -> None:
    _dicts.setdefault(name, {})[key] = value, pid


@shared
def _discard(name: str, key: Hashable, only_if: object) -> None:
    entries = _dicts.get(name, {})
    if key in entries and only_if in (None, entries[key][0]):
        del entries[key]
