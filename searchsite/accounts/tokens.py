"""Reading tokens, with which a program searches as a user. Only their hashes are stored."""

import secrets
import threading
from hashlib import sha256

from cachetools import TTLCache, cached
from django.contrib.auth.models import User
from django.utils import timezone

from searchsite.accounts.admission import is_admitted
from searchsite.accounts.models import ReadingToken
from searchsite.errors import InputError
from searchsite.process.deferred_writes import write_soon

PREFIX = "owr_"  # a push token starts with ow_
MAX_TOKENS_A_USER = 50
MAX_LABEL_LENGTH = 100
SECONDS_BETWEEN_RECORDED_USES = 60


def prepare(user: User, label: str = "") -> tuple[ReadingToken, str]:
    """An unsaved token, and its secret."""
    if not user.is_active:
        raise InputError(f"The account {user.username} is not active, so its tokens would not work.")
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"A token's label may have {MAX_LABEL_LENGTH} characters at most.")
    if user.reading_tokens.count() >= MAX_TOKENS_A_USER:
        raise InputError(f"An account may have {MAX_TOKENS_A_USER} tokens. Revoke one first.")
    secret = PREFIX + secrets.token_urlsafe(32)
    return ReadingToken(user=user, label=label, digest=_digest_of(secret)), secret


def authenticate(secret: str) -> User | None:
    digest = _digest_of(secret)
    user = User.objects.filter(reading_tokens__digest=digest, is_active=True).first()
    if not (user and is_admitted(user)):
        return None
    _record_use(digest)
    return user


def belongs_to(user: User, secret: str) -> bool:
    return user.reading_tokens.filter(digest=_digest_of(secret)).exists()


def _digest_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


@cached(TTLCache(10_000, SECONDS_BETWEEN_RECORDED_USES), lock=threading.Lock())
def _record_use(digest: str) -> None:
    now = timezone.now()
    write_soon(lambda: ReadingToken.objects.filter(digest=digest).update(used_at=now))
