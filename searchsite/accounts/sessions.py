"""Django's database sessions, with deferred writes, so that people can sign in and out during an import."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from searchsite.deferred_writes import write_soon

SECONDS_TO_WAIT = 1  # other web processes know a session only once it is written

_unwritten: dict[str, str | None] = {}  # by key: the encoded data, or None for a session that was deleted


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        try:
            data = _unwritten[self.session_key or ""]
        except KeyError:
            return super().load()
        return self.decode(data) if data else {}

    def save(self, must_create: bool = False) -> None:
        if self.session_key is None:
            self.create()
            return
        key, data = self.session_key, self.encode(self._get_session(no_load=must_create))  # type: ignore[attr-defined]
        fields = {"session_data": data, "expire_date": self.get_expiry_date()}
        if must_create:
            _write(key, data, lambda: Session.objects.create(session_key=key, **fields))
        else:
            wait([_write(key, data, lambda: Session.objects.filter(session_key=key).update(**fields))], SECONDS_TO_WAIT)

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            _write(key, None, lambda: Session.objects.filter(session_key=key).delete())


def _write(key: str, data: str | None, write: Callable[[], object]) -> Future[None]:
    def forget(_: object) -> None:
        with suppress(KeyError):
            if _unwritten[key] is data:  # else a later write is waiting
                del _unwritten[key]

    _unwritten[key] = data
    done = write_soon(write)
    done.add_done_callback(forget)
    return done


def note_sign_in(user: User, **_: Any) -> None:
    """In place of Django's `update_last_login`, which would wait."""
    user.last_login = now = timezone.now()
    write_soon(lambda: User.objects.filter(id=user.id, username=user.username).update(last_login=now))
