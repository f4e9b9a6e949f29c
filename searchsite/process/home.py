"""The home folder, which is made on first use."""

import os
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock

from searchsite.config import config
from searchsite.errors import OrbweaveError


def folder(name: str = "") -> Path:
    """Private to its owner: it holds sites' credentials and users' histories."""
    path = config().home / name
    try:
        config().home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise OrbweaveError(f"cannot use {path} as ORBWEAVE_HOME: {error.strerror}") from None
    return path


@cache
def secret_key() -> str:
    path = folder() / "secret-key"
    with FileLock(folder() / "setup.lock"):
        if not path.exists() or not path.read_text().strip():
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(50))
        return path.read_text().strip()
