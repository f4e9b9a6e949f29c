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
    targets = [pointer._type_ for pointer in function.argtypes[len(arguments) :]]
    number = targets[0]._fields_[0][1] if issubclass(targets[0], ctypes.Structure) else targets[0]
    size = ctypes.sizeof(targets[0])
    rows = np.zeros((len(arguments[0]), len(targets) * size // ctypes.sizeof(number)), number)
    start, step = rows.ctypes.data, len(targets) * size
    results(function, *arguments, *(range(start + n * size, start + rows.nbytes, step) for n in range(len(targets))))
    return rows.astype(float)


@cache
def untyped(name: str) -> Any:
    function = getattr(raw, name)
    types = (function.restype, *function.argtypes)
    plain = (ctypes.c_void_p if hasattr(each, "contents") else each for each in types)
    return ctypes.PYFUNCTYPE(*plain)(ctypes.cast(function, ctypes.c_void_p).value or 0)
