"""Folders of files: on this machine, in a Windows share and in an S3 bucket."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from searchsite.sources import Item, Unlisted

T = TypeVar("T")
# Hidden files, the lock files of office programs, backups, and what a system keeps for itself.
LEFT_OUT = re.compile(
    r"(?:^|/)(?:\.|~\$|(?:\$recycle\.bin|system volume information|lost\+found|[#@]recycle|@eadir|__macosx)(?:/|$))"
    r"|(?:~|\.lo?ck|\.tmp|(?:^|/)(?:thumbs\.db|desktop\.ini))$",
    re.IGNORECASE,
)


def walk(entries_of: Callable[[str, T], Iterable[Item | tuple[str, T]]], top: T) -> Iterator[Item | Unlisted]:
    """`entries_of` gives a folder's files, and its folders, each with what they inherit. Paths end in a slash."""
    waiting = [("", top)]
    while waiting:
        path, inherited = waiting.pop()
        try:
            entries = [each for each in entries_of(path, inherited) if not LEFT_OUT.search(each[0])]
        except OSError as error:
            if not path:
                raise
            yield Unlisted(path, error)
            continue
        for each in sorted(entries, key=lambda each: each[0]):
            if isinstance(each, Item):
                yield each
            else:
                waiting.append(each)
