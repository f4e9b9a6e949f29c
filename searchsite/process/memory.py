import ctypes
import sys


def give_back() -> None:
    """Return freed memory to the system. glibc keeps what a thread has freed, and a new thread takes more."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
