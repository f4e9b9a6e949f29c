"""There is no default password: a link printed at the start makes the first admin, once."""

from collections.abc import Collection
from hashlib import sha256

from django.contrib.auth.models import User
from django.db.models import QuerySet

from searchsite.accounts.models import SetupLink, new_secret


def is_needed() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def are_the_last_admins(users: Collection[User]) -> bool:
    """Whether the superusers who can sign in to the admin, as they are stored, are all among these."""
    admins = User.objects.filter(is_superuser=True, is_staff=True, is_active=True).select_related("identity")
    able = {admin for admin in admins if hasattr(admin, "identity") or admin.has_usable_password()}
    return bool(able) and able <= set(users)


def issue() -> str:
    """A new link's secret. Any earlier link stops working."""
    secret = new_secret()
    SetupLink.objects.all().delete()
    SetupLink.objects.create(digest=sha256(secret.encode()).hexdigest())
    return secret


def links_with(secret: str) -> QuerySet[SetupLink]:
    links = SetupLink.objects.filter(digest=sha256(secret.encode(errors="replace")).hexdigest())
    return links if is_needed() else links.none()
