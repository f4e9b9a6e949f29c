"""Calls of pdfium by the thousand. They pass plain addresses, which takes far less time than ctypes' typed pointers."""

import ctypes
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

Array = NDArray[Any]


def address(handle: Any) -> int:
    return ctypes.cast(handle.raw, ctypes.c_void_p).value or 0


def results(function: Any, *arguments: Iterable[int]) -> list[Any]:
    """What a function returns, for each set of arguments."""
    return list(map(untyped(function.__name__), *arguments))


def outputs(function: Any, *arguments: Sequence[int]) -> Array:
    """What a function writes to its remaining arguments: a row of numbers for each call."""
    number, width, offsets = _row_layout(function.__name__, len(arguments))
    rows = np.zeros((len(arguments[0]), width), number)
    if len(rows):
        start = ctypes.addressof(ctypes.c_char.from_buffer(rows))  # type: ignore[arg-type]
        results(function, *arguments, *(range(start + at, start + rows.nbytes, rows.strides[0]) for at in offsets))
    return rows.astype(float)


@cache
def _row_layout(name: str, inputs: int) -> tuple[np.dtype[Any], int, range]:
    """The type of the numbers, how many there are, and the offset of each argument's."""
    targets = [pointer._type_ for pointer in getattr(raw, name).argtypes[inputs:]]
    number = np.dtype(targets[0]._fields_[0][1] if issubclass(targets[0], ctypes.Structure) else targets[0])
    size = ctypes.sizeof(targets[0])
    return number, len(targets) * size // number.itemsize, range(0, len(targets) * size, size)


@cache
def untyped(name: str) -> Any:
    function = getattr(raw, name)
    types = (function.restype, *function.argtypes)
    plain = (ctypes.c_void_p if hasattr(each, "contents") else each for each in types)
    return ctypes.PYFUNCTYPE(*plain)(ctypes.cast(function, ctypes.c_void_p).value or 0)
