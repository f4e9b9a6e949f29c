"""Files that have no name while they are written, so that a process that is killed leaves none behind."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Self


class PendingFile:
    """Private to its owner. It appears at `path`, whole, on `publish()`; without that, `path` stays as it was."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._partial = path.with_name(f".orbweave-{secrets.token_hex(8)}")
        try:
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
        except (AttributeError, OSError):  # macOS and NFS have no unnamed files that can be given a name
            descriptor = os.open(self._partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
        self.file = open(descriptor, "wb")  # noqa: SIM115

    def publish(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())
        if not self._partial.exists():
            # Any src_dir_fd makes Python call linkat(), which follows the link in /proc where link() does not.
            os.link(f"/proc/self/fd/{self.file.fileno()}", self._partial, src_dir_fd=self.file.fileno())
        self._partial.replace(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._partial.unlink(missing_ok=True)
        with suppress(OSError):  # on a full disk, the write has already failed
            self.file.close()
