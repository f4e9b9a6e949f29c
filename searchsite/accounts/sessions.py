"""Django's database sessions, with deferred writes, so that people can sign in and out during an import."""

from concurrent.futures import Future, wait
from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from searchsite.process.deferred_writes import write_soon
from searchsite.process.shared_state import SharedDict

SECONDS_TO_WAIT = 1  # other machines know a session only once it is written


class _State(NamedTuple):
    data: str | None  # encoded; None for a session that was deleted
    expires: datetime
    is_new: bool = False


_unwritten: SharedDict[str, _State] = SharedDict("sessions")


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        if not (state := _unwritten.get(self.session_key or "")):
            return super().load()
        return self.decode(state.data) if state.data else {}

    def save(self, must_create: bool = False) -> None:
        if self.session_key is None:
            self.create()
            return
        earlier = _unwritten.get(self.session_key)
        if earlier and earlier.data is None:  # another request has signed out meanwhile
            return
        data = self.encode(self._get_session(no_load=must_create))  # type: ignore[attr-defined]
        is_new = must_create or bool(earlier and earlier.is_new)
        done = _write(self.session_key, _State(data, self.get_expiry_date(), is_new))
        if not must_create:
            wait([done], SECONDS_TO_WAIT)

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            _write(key, _State(None, timezone.now()))


def _write(key: str, state: _State) -> Future[None]:
    _unwritten.put(key, state)
    done = write_soon(lambda: _store_latest(key))
    done.add_done_callback(lambda _: _unwritten.discard(key, only_if=state))  # else a later write is waiting
    return done


def _store_latest(key: str) -> None:
    """Processes make their deferred writes in any order, and a late sign-in must not undo a sign-out."""
    if not (state := _unwritten.get(key)):
        return
    row, fields = Session.objects.filter(session_key=key), {"session_data": state.data, "expire_date": state.expires}
    if state.data is None:
        row.delete()
    elif not row.update(**fields) and state.is_new:
        Session.objects.bulk_create([Session(session_key=key, **fields)], ignore_conflicts=True)


def note_sign_in(user: User, **_: Any) -> None:
    """In place of Django's `update_last_login`, which would wait."""
    user.last_login = now = timezone.now()
    write_soon(lambda: User.objects.filter(id=user.id, username=user.username).update(last_login=now))
