"""The home folder, which is made on first use."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from searchsite.config import config
from searchsite.errors import OrbweaveError

# What may hold private text. A home that was made beforehand may have other things in it, which are not ours to close.
OWN = ("orbweave.sqlite3*", "secret-key", "*.lock", "index", "runs", "sources", "backups", "ocr")


def folder(name: str = "") -> Path:
    """Private to its owner: it holds sites' credentials and users' histories."""
    path = config().home / name
    try:
        config().home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise OrbweaveError(f"cannot use {path} as ORBWEAVE_HOME: {error.strerror}") from None
    return path


def make_private() -> None:
    """Whatever this process writes from now on, and what earlier ones have left in the home."""
    os.umask(0o077)
    for path in (path for pattern in OWN for path in config().home.glob(pattern)):
        with suppress(FileNotFoundError, PermissionError):  # it has just gone, or is another user's
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def setup_lock() -> FileLock:
    """It is reentrant, since a migration may need the secret key."""
    return FileLock(folder() / "setup.lock", is_singleton=True)


def stored_secret_key() -> str:
    with suppress(FileNotFoundError):
        return (config().home / "secret-key").read_text().strip()
    return ""


def secret_key() -> str:
    if not stored_secret_key():
        with setup_lock():
            if not stored_secret_key():
                with open(os.open(folder() / "secret-key", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                    file.write(secrets.token_urlsafe(50))
    return stored_secret_key()
