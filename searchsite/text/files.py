"""Text files as people save them."""

import codecs
import os
from pathlib import Path
from typing import IO

from searchsite.errors import InputError

MAX_LIST_BYTES = 20 * 1024 * 1024
BYTE_ORDER_MARKS = {  # UTF-32 first: its little-endian mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def evident_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes give away, by a mark or by UTF-16's zeros."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[0:400:2], start[1:400:2]
    if odd and odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 10:
        return "utf-16-le"
    if odd and even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 10:
        return "utf-16-be"
    return None


def decode_file(content: bytes, name: str) -> str:
    evident = evident_encoding(content)
    for encoding in [evident] if evident else ["utf-8", "cp1252"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\ufeff", "").removesuffix("\x1a")
    raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as plain text or CSV")


def opened(path: str | Path) -> IO[bytes]:
    try:
        return open(os.path.expanduser(path), "rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: str | Path) -> str:
    with opened(path) as file:
        content = file.read(MAX_LIST_BYTES + 1)
    if len(content) > MAX_LIST_BYTES:
        raise InputError(f"{path} is larger than {MAX_LIST_BYTES >> 20} MB")
    return decode_file(content, str(path))
