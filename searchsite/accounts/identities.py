"""Accounts for people whom an OpenID Connect provider or the trusted proxy has signed in."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain, count

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from searchsite.accounts.models import Identity, ReaderName, lock_user
from searchsite.config import config
from searchsite.errors import OrbweaveError
from searchsite.process.durable_writes import DurableWrites, Values
from searchsite.process.write_turns import storing
from searchsite.text.inputs.groups import split_groups

PROXY = "proxy"  # in place of an issuer
MAX_SUBJECT_LENGTH, MAX_GROUP_LENGTH = 255, 150
USERNAME_LENGTH = 140  # of Django's 150, which leaves room for a number


def known_account(issuer: str, subject: str) -> User | None:
    return User.objects.filter(identity__issuer=issuer, identity__subject=subject).first()


def account_of(issuer: str, subject: str, name: str, *, is_assigned: bool = True) -> User:
    """Made on first sight. `name` only suggests a username, since some providers let people choose theirs."""
    if user := known_account(issuer, subject):
        return user
    with storing():
        _create(issuer, subject, name, is_assigned)
    if not (user := known_account(issuer, subject)):
        raise OrbweaveError("Someone else took a new account's username at the same moment. Try again.")
    return user


def group_names(header: str) -> frozenset[str]:
    """A comma in quotes is part of a name."""
    return valid_groups(split_groups(header))


def valid_groups(names: Iterable[object]) -> frozenset[str]:
    """Without what cannot be a group's name."""
    texts = (name.strip() for name in names if isinstance(name, str))
    return frozenset(name for name in texts if 0 < len(name) <= MAX_GROUP_LENGTH and name.isprintable())


def groups_of(user: User) -> frozenset[str]:
    """With a change that still waits for the database."""
    if (waiting := _unwritten_groups.get(str(user.id))) and waiting["username"] == user.username:
        return frozenset(waiting["groups"])
    return frozenset(user.groups.values_list("name", flat=True))


def with_groups_from_signing_in() -> QuerySet[User]:
    """The users whose groups the provider or the proxy replaces."""
    is_from_the_proxy, users = Q(identity__issuer=PROXY), User.objects.exclude(identity=None)
    if not config().groups_header:
        users = users.exclude(is_from_the_proxy)
    return users if config().oidc_issuer and config().oidc_groups_claim != "off" else users.filter(is_from_the_proxy)


def follow_groups(user: User, names: frozenset[str]) -> None:
    """Make these the user's only groups, at once for `groups_of`. This never waits for the database."""
    if names != groups_of(user):
        _unwritten_groups.put(str(user.id), {"id": user.id, "username": user.username, "groups": sorted(names)})


def store_claims(user: User, domain: str, groups: frozenset[str] | None) -> None:
    """What a sign-on has shown. With None, the groups stay."""
    with storing():
        if groups is not None:
            _set_groups(user, groups)
        Identity.objects.filter(user=user).update(domain=domain)


def _set_groups(user: User, names: Collection[str]) -> None:
    if lock_user(user):
        Group.objects.bulk_create([Group(name=name) for name in sorted(names)], ignore_conflicts=True)
        user.groups.set(Group.objects.filter(name__in=names))


def _write_groups(change: Values) -> None:
    if user := User.objects.filter(id=change["id"], username=change["username"]).first():
        _set_groups(user, change["groups"])


_unwritten_groups = DurableWrites("groups", _write_groups)


def _create(issuer: str, subject: str, name: str, is_assigned: bool) -> None:
    """A browser's first requests come together: one makes the account, and the others break a unique constraint."""
    with suppress(IntegrityError), transaction.atomic():
        user = (issuer == PROXY and _prepared_account(subject)) or User.objects.create_user(_free_username(name))
        Identity.objects.create(user=user, issuer=issuer, subject=subject)
        if user.username != name or not is_assigned:  # it may be a look-alike; the proxy's own names are unique
            ReaderName.objects.create(user=user, name=subject if issuer == PROXY else "")


def _prepared_account(name: str) -> User | None:
    """An account of this name that nobody can sign in to yet. One with a password may be someone else's."""
    user = User.objects.filter(username=name, identity=None).first()
    return user if user and not (user.password and user.has_usable_password()) else None


def _free_username(name: str) -> str:
    stem = re.sub(r"[^\w.@+-]+", "_", unicodedata.normalize("NFKC", name))[:USERNAME_LENGTH]
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(each for each in candidates if not User.objects.filter(username__iexact=each).exists())
