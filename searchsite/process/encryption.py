"""Secrets at rest. Their key comes from the secret key, which is in neither the database nor a backup."""

import hmac
import re
from base64 import urlsafe_b64encode
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from searchsite.config import config
from searchsite.process import home

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

# With no ":" and no "=", it is no valid value of any option. So nobody can type one in, and have it sent out in clear.
PREFIX = "fernet."
ENCRYPTED = re.compile(r"fernet\.[\w-]+", re.ASCII)


def is_encrypted(text: str) -> bool:
    return bool(ENCRYPTED.fullmatch(text))


def encrypted(text: str) -> str:
    token = _fernet(config().secret_key or home.secret_key()).encrypt(text.encode())
    return PREFIX + token.decode().rstrip("=")


def decrypted(text: str) -> str:
    """It stays encrypted if that was done with another key. The home's key still opens what it was used for after
    ORBWEAVE_SECRET_KEY has been set."""
    if not is_encrypted(text):
        return text
    keys = filter(None, (config().secret_key, home.stored_secret_key()))
    return next(filter(None, (_decrypted(text, key) for key in keys)), text)


@lru_cache(maxsize=4096)
def _decrypted(text: str, key: str) -> str:
    from cryptography.fernet import InvalidToken

    token = text.removeprefix(PREFIX)
    with suppress(InvalidToken):
        return _fernet(key).decrypt(token + "=" * (-len(token) % 4)).decode()
    return ""


def _fernet(key: str) -> "Fernet":
    from cryptography.fernet import Fernet  # late: most installations have no secret

    return Fernet(urlsafe_b64encode(hmac.digest(key.encode(), b"stored secrets", "sha256")))
