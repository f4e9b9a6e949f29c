"""The index on disk: `index/current.json` names a folder beside it, and how far that has followed the change log.

A rebuild fills a new folder and then switches the pointer, so searches go on meanwhile.
"""

import json
import secrets
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from searchsite.config import config
from searchsite.corpus.changes import Position
from searchsite.search.backends.embedded.schema import VERSION


class Pointer(NamedTuple):
    folder: Path
    position: Position


def root() -> Path:
    return config().home / "index"


def lock() -> FileLock:
    config().home.mkdir(parents=True, exist_ok=True)
    return FileLock(config().home / "index.lock")


def read_pointer() -> Pointer | None:
    try:
        version, name, *position = json.loads((root() / "current.json").read_bytes())
        pointer = Pointer(root() / name, Position(*map(int, position)))
    except (OSError, ValueError, TypeError):
        return None
    return pointer if version == VERSION and (pointer.folder / "meta.json").exists() else None


def write_pointer(pointer: Pointer) -> None:
    draft = root() / "next.json"
    draft.write_text(json.dumps([VERSION, pointer.folder.name, *pointer.position]))
    draft.replace(root() / "current.json")


def new_folder() -> Path:
    folder = root() / secrets.token_hex(6)
    folder.mkdir(parents=True)
    return folder


def remove_all_but(kept: Path | None) -> None:
    for folder in root().glob("*/"):
        if folder != kept and folder.is_dir():
            shutil.rmtree(folder, ignore_errors=True)


def discard(folder: Path) -> None:
    """Have a damaged index rebuilt, unless that has happened already."""
    if (pointer := read_pointer()) and pointer.folder == folder:
        (root() / "current.json").unlink(missing_ok=True)


def checksums_hold(folder: Path) -> bool:
    """tantivy ends each file with its CRC, but checks none when it reads, and would answer wrongly from one."""
    try:
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = [segment["segment_id"].replace("-", "") for segment in segments]
        return all(_checksum_holds(path) for name in names for path in folder.glob(f"{name}.*"))
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _checksum_holds(path: Path) -> bool:
    """The file is its body, a JSON footer, the footer's length in four bytes, and four more."""
    with path.open("rb") as file:
        file.seek(-8, 2)
        footer_length = int.from_bytes(file.read(4), "little")
        remaining = file.seek(-8 - footer_length, 2)
        expected: int = json.loads(file.read(footer_length))["crc"]
        file.seek(0)
        checksum = 0
        while chunk := file.read(min(remaining, 1 << 20)):
            checksum, remaining = zlib.crc32(chunk, checksum), remaining - len(chunk)
    return checksum == expected
