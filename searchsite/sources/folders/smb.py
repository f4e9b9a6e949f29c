import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

import smbclient
from smbprotocol.exceptions import SMBException, SMBOSError
from smbprotocol.file_info import FileAttributes
from smbprotocol.header import NtStatus

from searchsite.corpus.models import Site
from searchsite.sources import Content, Item, Source, SourceError, Unlisted
from searchsite.sources.documents import MAX_BYTES
from searchsite.sources.folders import walk

NOT_SHOWN = FileAttributes.FILE_ATTRIBUTE_HIDDEN | FileAttributes.FILE_ATTRIBUTE_SYSTEM
SECONDS_TO_CONNECT = 20


class Share(Source):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        seed, (user, _, password) = urlsplit(site.seed), self.credentials.auth.partition(":")
        self._root = f"//{seed.hostname}{unquote(seed.path)}/"
        self._connections: dict[str, Any] = {}  # its own: the library would share a session between two sites
        self._session = {
            "port": seed.port or 445,
            "username": user or "guest",
            "password": password,
            "connection_cache": self._connections,
            "connection_timeout": SECONDS_TO_CONNECT,
        }
        with _plain_errors():  # a guest has no key to sign with
            smbclient.register_session(seed.hostname, require_signing=bool(user), **self._session)

    def items(self) -> Iterator[Item | Unlisted]:
        return walk(self._entries, None)

    def _entries(self, path: str, _: None) -> Iterator[Item | tuple[str, None]]:
        with _plain_errors():
            for entry in smbclient.scandir(self._root + path, **self._session):
                facts = entry.smb_info
                if facts.file_attributes & NOT_SHOWN or entry.is_symlink():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield f"{path}{entry.name}/", None
                else:
                    version = f"{facts.end_of_file} {facts.last_write_time} {facts.change_time}"
                    yield Item(path + entry.name, version, size=facts.end_of_file, handle=facts.last_write_time)

    def read(self, item: Item) -> Content:
        return Content(self.original(item.key), modified=item.handle)

    def original(self, key: str) -> bytes:
        """It shares the file with whoever has it open, and so keeps nobody from saving."""
        with _plain_errors(), smbclient.open_file(self._root + key, "rb", share_access="rwd", **self._session) as file:
            return bytes(file.read(MAX_BYTES + 1))

    def close(self) -> None:
        smbclient.reset_connection_cache(fail_on_error=False, connection_cache=self._connections)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SMBOSError as error:
        if error.ntstatus == NtStatus.STATUS_ACCESS_DENIED:
            raise PermissionError(errno.EACCES, "Permission denied") from None
        raise
    except (SMBException, ValueError) as error:  # a ValueError says that it could not connect
        raise SourceError(str(error)) from None
