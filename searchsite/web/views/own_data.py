"""The signed-in user, and writes to what is theirs."""

from collections.abc import Callable
from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from searchsite.accounts.models import lock_user
from searchsite.process.write_turns import storing


def user_of(request: HttpRequest) -> User:
    """In a view that needs a signed-in user."""
    return cast(User, request.user)


def change_own_data(request: HttpRequest, write: Callable[[], object], confirmation: str = "") -> None:
    """Write for the signed-in user. If the database stays busy, this raises the error that is answered with 503."""
    with storing():
        if not lock_user(user_of(request)):
            raise PermissionDenied
        write()
    messages.success(request, confirmation)
