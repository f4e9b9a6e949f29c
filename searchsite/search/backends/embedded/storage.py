"""The index on disk: `index/current.json` names a folder beside it, and how far that has followed the change log.

A rebuild fills a new folder and then switches the pointer, so searches go on meanwhile. `staged.json` is a pointer
that waits for a transaction to commit.
"""

import json
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from searchsite.config import config
from searchsite.corpus.writing.changes import Position
from searchsite.search.fields import version


class Pointer(NamedTuple):
    folder: Path
    position: Position


def root() -> Path:
    return config().home / "index"


def _pointer_file(staged: bool) -> Path:
    return root() / ("staged.json" if staged else "current.json")


def read_pointer(*, staged: bool = False) -> Pointer | None:
    try:
        its_version, name, *position = json.loads(_pointer_file(staged).read_bytes())
        pointer = Pointer(root() / name, Position(*map(int, position)))
    except (OSError, ValueError, TypeError):
        return None
    return pointer if its_version == version() and (pointer.folder / "meta.json").exists() else None


def write_pointer(pointer: Pointer, *, staged: bool = False) -> None:
    _pointer_file(staged=True).unlink(missing_ok=True)  # whatever waited there is older than this
    draft = root() / "next.json"
    draft.write_text(json.dumps([version(), pointer.folder.name, *pointer.position]))
    draft.replace(_pointer_file(staged))


def publish() -> None:
    with suppress(FileNotFoundError):  # another process was faster
        _pointer_file(staged=True).replace(_pointer_file(staged=False))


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
