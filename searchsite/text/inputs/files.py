"""Text files as people save them."""

import codecs
import math
import os
from functools import lru_cache
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from searchsite.errors import InputError

MAX_LIST_BYTES = 20 * 1024 * 1024


def _reading(content: bytes, legacy: str = "cp1252") -> CharsetMatch | None:
    # The library is made for prose. Left to choose, it reads a list of one word such as "über" as Chinese in UTF-16,
    # or refuses it. So UTF-16 without a mark needs a zero byte, and of the valid readings the shortest wins.
    zero = content.find(0)
    unmarked = legacy if zero < 0 else "utf_16_le" if zero % 2 else "utf_16_be"
    encodings = ["utf_8", "utf_16", "utf_32", unmarked]
    readings = from_bytes(content, cp_isolation=encodings, preemptive_behaviour=False, threshold=math.inf)
    return min(readings, key=lambda reading: len(str(reading)), default=None)


def decode_file(content: bytes, name: str, legacy: str = "cp1252") -> str:
    """`legacy` is the encoding of a file that is not in Unicode."""
    reading = _reading(content, legacy)
    if reading is None or "\0" in (text := str(reading)):
        other = "Windows-1252" if legacy == "cp1252" else legacy
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or {other}; save it as plain text or CSV")
    return text.replace("\ufeff", "").removesuffix("\x1a")


def evident_encoding(start: bytes) -> str | None:
    """For a file that is read as a stream, and starts in ASCII: its encoding, if it has a mark or is UTF-16."""
    return _encoding_of_start(start[:4])


@lru_cache(maxsize=64)  # asked for every page, and nearly all start alike
def _encoding_of_start(start: bytes) -> str | None:
    reading = _reading(start)
    if reading is None or not (reading.bom or reading.encoding.startswith("utf_16")):
        return None
    return "utf-8-sig" if reading.encoding == "utf_8" else codecs.lookup(reading.encoding).name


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
