"""The index on disk: `index/current.json` names a folder beside it, and how far that has followed the change log.

A rebuild fills a new folder and then switches the pointer, so searches go on meanwhile. `staged.json` is a pointer
that waits for a transaction to commit.
"""

import os
import secrets
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from searchsite.config import config
from searchsite.corpus.writing.changes import Position
from searchsite.search.fields import version


class Pointer(NamedTuple):
    folder: Path
    position: Position


def root() -> Path:
    return config().home / "index"


def _pointer_file(staged: bool) -> str:
    return f"{config().home}/index/{'staged' if staged else 'current'}.json"


def read_pointer(*, staged: bool = False) -> Pointer | None:
    """Every search calls this, and pathlib would take most of the time."""
    try:
        with open(_pointer_file(staged), "rb", buffering=0) as file:
            its_version, name, *position = orjson.loads(file.read())
        pointer = Pointer(_folder_in(config().home, name), Position(*map(int, position)))
    except (OSError, ValueError, TypeError):
        return None
    return pointer if its_version == version() and os.path.exists(f"{pointer.folder}/meta.json") else None


@lru_cache(maxsize=1)
def _folder_in(home: Path, name: str) -> Path:
    return home / "index" / name


def write_pointer(pointer: Pointer, *, staged: bool = False) -> None:
    Path(_pointer_file(staged=True)).unlink(missing_ok=True)  # whatever waited there is older than this
    draft = root() / "next.json"
    draft.write_bytes(orjson.dumps([version(), pointer.folder.name, *pointer.position]))
    draft.replace(_pointer_file(staged))


def publish() -> None:
    with suppress(FileNotFoundError):  # another process was faster
        os.replace(_pointer_file(staged=True), _pointer_file(staged=False))


def new_folder() -> Path:
    folder = root() / secrets.token_hex(6)
    folder.mkdir(parents=True)
    return folder


def linked_copy(folder: Path) -> Path:
    """tantivy never changes a file that it has written, so two indexes can share them."""
    ignored = shutil.ignore_patterns("*.lock")
    return shutil.copytree(folder, new_folder(), copy_function=os.link, ignore=ignored, dirs_exist_ok=True)


def remove_unused() -> None:
    # The staged one first: it may become the current one at any moment.
    used = [pointer.folder for pointer in (read_pointer(staged=True), read_pointer()) if pointer]
    for folder in root().glob("*/"):
        if folder not in used and folder.is_dir():
            shutil.rmtree(folder, ignore_errors=True)
