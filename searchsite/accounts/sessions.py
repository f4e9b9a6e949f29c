"""Django's database sessions, with a limited wait for the database."""

from functools import partial

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.db import OperationalError

from searchsite.process.deferred_writes import write_soon
from searchsite.process.write_turns import storing


class SessionStore(db.SessionStore):
    may_wait_to_delete = True

    def save(self, must_create: bool = False) -> None:
        try:
            with storing():
                super().save(must_create)
        except UpdateError as error:  # Django takes any failure to mean that another request has signed out
            raise (error.__context__ if isinstance(error.__context__, OperationalError) else error) from None

    def delete(self, session_key: str | None = None) -> None:
        if not (key := session_key or self.session_key):
            return
        if self.may_wait_to_delete:
            with storing():
                super().delete(key)
        else:
            write_soon(partial(super().delete, key))
