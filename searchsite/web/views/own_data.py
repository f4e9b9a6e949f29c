"""The signed-in user, and writes to what is theirs."""

from collections.abc import Callable
from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest

from searchsite.accounts.models import lock_user
from searchsite.process.deferred_writes import write_soon

SECONDS_TO_WAIT = 1


def user_of(request: HttpRequest) -> User:
    """In a view that needs a signed-in user."""
    return cast(User, request.user)


def change_own_data(request: HttpRequest, write: Callable[[], object], confirmation: str = "") -> None:
    """Write for the signed-in user. If the database is busy the write is deferred, and the user is told."""
    user = user_of(request)
    try:
        write_soon(lambda: lock_user(user) and write()).result(SECONDS_TO_WAIT)
    except TimeoutError:
        messages.info(request, "The database is busy. Your change will be made as soon as it is free.")
    else:
        messages.success(request, confirmation)
