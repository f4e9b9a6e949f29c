import threading
import time
from collections.abc import Collection, Iterable

from filelock import FileLock

from searchsite.corpus.writing.changes import Position
from searchsite.process import home
from searchsite.search.backends.embedded import checksums, storage, writer
from searchsite.search.backends.embedded.reader import EmbeddedReader
from searchsite.search.backends.embedded.schema import reporting_faults
from searchsite.search.backends.embedded.storage import Pointer
from searchsite.search.backends.interface import Backend, IndexFaultError
from searchsite.search.fields import Entry

SECONDS_BETWEEN_CHECKS = 1

_opened: EmbeddedReader | None = None
_checked_at = 0.0
_opening = threading.Lock()


class EmbeddedBackend(Backend):
    def position(self, *, staged: bool = False) -> Position | None:
        pointer = storage.read_pointer(staged=staged)
        return pointer.position if pointer else None

    @reporting_faults()
    def reader(self) -> EmbeddedReader:
        global _opened, _checked_at
        with _opening:
            pointer = _current()
            is_open = _opened is not None and _opened.pointer == pointer
            if not is_open or time.monotonic() - _checked_at > SECONDS_BETWEEN_CHECKS:
                if not checksums.checksums_hold(pointer.folder, trusting=True):
                    _opened = None
                    raise IndexFaultError("the index is damaged")
                _checked_at = time.monotonic()
            if _opened is None or not is_open:
                _opened = EmbeddedReader(pointer)
            return _opened

    def lock(self) -> FileLock:
        return FileLock(home.folder() / "index.lock")

    @reporting_faults()
    def apply(
        self, removed: Collection[int], entries: Iterable[Entry], position: Position, *, staged: bool = False
    ) -> None:
        folder = storage.linked_copy(_current().folder) if staged else _current().folder
        writer.replace(folder, removed, entries)
        storage.write_pointer(Pointer(folder, position), staged=staged)
        storage.remove_unused()

    @reporting_faults()
    def rebuild(self, entries: Iterable[Entry], position: Position, *, staged: bool = False) -> None:
        storage.remove_unused()
        folder = storage.new_folder()
        writer.fill(folder, entries)
        storage.write_pointer(Pointer(folder, position), staged=staged)
        storage.remove_unused()

    def publish(self) -> None:
        storage.publish()

    def is_sound(self) -> bool:
        try:
            with reporting_faults():
                EmbeddedReader(_current())
                return checksums.checksums_hold(_current().folder)
        except IndexFaultError:
            return False


def _current() -> Pointer:
    if (pointer := storage.read_pointer()) is None:
        raise IndexFaultError("there is no index yet")
    return pointer
