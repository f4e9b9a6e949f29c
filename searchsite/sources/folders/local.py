import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from searchsite.corpus.access.acls import Check
from searchsite.corpus.models import Site
from searchsite.corpus.sites.source_types import local_path
from searchsite.corpus.states import Permissions
from searchsite.sources import Acl, Content, Item, Source, Unlisted
from searchsite.sources.documents import MAX_BYTES
from searchsite.sources.folders import walk
from searchsite.sources.folders.posix_permissions import ENTER, READ, PosixPermissions


class LocalFolder(Source):
    """No symbolic link is followed: what one leads to is outside the folder, or is listed under its own name."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._root = Path(local_path(site.seed) or "").resolve()
        self._permissions = PosixPermissions() if site.permissions == Permissions.SOURCE else None

    def items(self) -> Iterator[Item | Unlisted]:
        way = (*reversed(self._root.parents), self._root)
        return walk(self._entries, sum((self._checks(str(each), each.stat(), ENTER) for each in way), ()))

    def _entries(self, path: str, above: tuple[Check, ...]) -> Iterator[Item | tuple[str, tuple[Check, ...]]]:
        for entry in list(os.scandir(self._root / path)):
            with suppress(FileNotFoundError):  # it has just gone
                facts = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(facts.st_mode):
                    yield f"{path}{entry.name}/", above + self._checks(entry.path, facts, ENTER)
                elif stat.S_ISREG(facts.st_mode):
                    checks = above + self._checks(entry.path, facts, READ)
                    readers = Acl(repr(checks), checks) if checks else None
                    version = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"  # a copy may keep the mtime
                    yield Item(path + entry.name, version, readers=readers, size=facts.st_size, handle=facts.st_mtime)

    def _checks(self, path: str, facts: os.stat_result, wanted: int) -> tuple[Check, ...]:
        return self._permissions.checks(path, facts, wanted) if self._permissions else ()

    def read(self, item: Item) -> Content:
        return Content(self.original(item.key), modified=datetime.fromtimestamp(item.handle, UTC))

    def original(self, key: str) -> bytes:
        """Step by step, since any step may have become a link since it was listed."""
        with ExitStack() as cleanup:
            descriptor = None
            for name in (str(self._root), *key.split("/")):
                descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                cleanup.callback(os.close, descriptor)
            assert descriptor is not None
            return cleanup.enter_context(open(descriptor, "rb", closefd=False)).read(MAX_BYTES + 1)
