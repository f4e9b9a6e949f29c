"""What the old binary formats share: a compound file of streams, and OfficeArt's records for shapes."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

import olefile

OLE_FAULTS = (OSError, ValueError, LookupError, ArithmeticError, AssertionError, struct.error)
GROUP, SHAPE, PROPERTY_TABLES = 0xF003, 0xF004, (0xF00B, 0xF122)
GROUP_FLAGS, HIDDEN = 0x03BF, 0x20002  # the flag, and the bit that says it is set


def stream(body: bytes, *names: str) -> bytes:
    """The first of them that the file has."""
    with olefile.OleFileIO(BytesIO(body)) as file:
        return next((file.openstream(name).read() for name in names if file.exists(name)), b"")


def with_stream(body: bytes, name: str, content: bytes) -> bytes:
    """The new content must have the old one's size."""
    with olefile.OleFileIO(copy := BytesIO(body), write_mode=True) as file:
        file.write_stream(name, content)
        return copy.getvalue()


def number(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")


class Record(NamedTuple):
    """One of OfficeArt or of PowerPoint, which nest alike."""

    source: bytes
    kind: int
    instance: int
    is_container: bool
    start: int  # of its content
    end: int

    @property
    def data(self) -> bytes:
        return self.source[self.start : self.end]

    def children(self, *kinds: int) -> Iterator["Record"]:
        return (each for each in records(self.source, self.start, self.end) if not kinds or each.kind in kinds)

    def find(self, *kinds: int) -> Iterator["Record"]:
        """At any depth."""
        for child in self.children():
            if child.kind in kinds:
                yield child
            if child.is_container:
                yield from child.find(*kinds)


def records(source: bytes, start: int, end: int) -> Iterator[Record]:
    while start + 8 <= end:
        options, kind, length = struct.unpack_from("<HHI", source, start)
        record = Record(source, kind, options >> 4, options & 15 == 15, start + 8, min(start + 8 + length, end))
        yield record
        start = record.end


def hidden_shapes(drawing: Record) -> Iterator[Record]:
    """A group's first shape stands for the whole group."""
    for group in drawing.find(GROUP):
        for place, shape in enumerate(group.children()):
            tables = shape.children(*PROPERTY_TABLES)
            settings = (
                each for table in tables for each in struct.iter_unpack("<HI", table.data[: 6 * table.instance])
            )
            if any(key == GROUP_FLAGS and value & HIDDEN == HIDDEN for key, value in settings):
                yield from [shape] if place else group.find(SHAPE)
