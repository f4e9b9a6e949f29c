"""Accounts for people whom an OpenID Connect provider or the trusted proxy has signed in."""

import re
import unicodedata
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain, count

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction

from searchsite.accounts.models import Identity, lock_user
from searchsite.errors import OrbweaveError
from searchsite.process.deferred_writes import write_soon
from searchsite.text.inputs.groups import split_groups

PROXY = "proxy"  # in place of an issuer
MAX_SUBJECT_LENGTH, MAX_GROUP_LENGTH = 255, 150
USERNAME_LENGTH = 140  # of Django's 150, which leaves room for a number
SECONDS_TO_WAIT = 3


def known_account(issuer: str, subject: str) -> User | None:
    return User.objects.filter(identity__issuer=issuer, identity__subject=subject).first()


def account_of(issuer: str, subject: str, name: str) -> User:
    """Made on first sight. `name` only suggests a username, since some providers let people choose theirs."""
    if user := known_account(issuer, subject):
        return user
    wait_for(write_soon(lambda: _create(issuer, subject, name)))
    if not (user := known_account(issuer, subject)):
        raise OrbweaveError("Someone else took a new account's username at the same moment. Try again.")
    return user


def group_names(header_parts: Iterable[str]) -> frozenset[str]:
    """From a proxy's header, cut at each comma. A comma in quotes is part of a name."""
    return valid_groups(split_groups(",".join(header_parts)))


def valid_groups(names: Iterable[object]) -> frozenset[str]:
    """Without what cannot be a group's name."""
    texts = (name.strip() for name in names if isinstance(name, str))
    return frozenset(name for name in texts if 0 < len(name) <= MAX_GROUP_LENGTH and name.isprintable())


def store_groups(user: User, names: frozenset[str]) -> Future[None] | None:
    """Make these the user's only groups. Returns the write, if one was needed."""

    def write() -> None:
        if lock_user(user):
            Group.objects.bulk_create([Group(name=name) for name in sorted(names)], ignore_conflicts=True)
            user.groups.set(Group.objects.filter(name__in=names))

    return None if names == set(user.groups.values_list("name", flat=True)) else write_soon(write)


def store_domain(user: User, domain: str) -> Future[None] | None:
    """Returns the write, if one was needed."""
    outdated = Identity.objects.filter(user=user).exclude(domain=domain)

    def write() -> None:
        outdated.update(domain=domain)

    return write_soon(write) if outdated.exists() else None


def wait_for(write: Future[None]) -> None:
    try:
        write.result(SECONDS_TO_WAIT)
    except TimeoutError:
        raise OrbweaveError("The database is too busy to store an account. Try again later.") from None


def _create(issuer: str, subject: str, name: str) -> None:
    """A browser's first requests come together: one makes the account, and the others break a unique constraint."""
    with suppress(IntegrityError), transaction.atomic():
        user = (issuer == PROXY and _prepared_account(subject)) or User.objects.create_user(_free_username(name))
        Identity.objects.create(user=user, issuer=issuer, subject=subject)


def _prepared_account(name: str) -> User | None:
    """An account of this name that nobody can sign in to yet. One with a password may be someone else's."""
    user = User.objects.filter(username=name, identity=None).first()
    return user if user and not (user.password and user.has_usable_password()) else None


def _free_username(name: str) -> str:
    stem = re.sub(r"[^\w.@+-]+", "_", unicodedata.normalize("NFKC", name))[:USERNAME_LENGTH]
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(each for each in candidates if not User.objects.filter(username__iexact=each).exists())
