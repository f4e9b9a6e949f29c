"""The environment of a process that reads what strangers wrote."""

import os

# What any program needs in order to start. A secret can have any name, so every other variable is left out.
BASIC = ("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def without_secrets(*also: str) -> dict[str, str]:
    return {name: os.environ[name] for name in (*BASIC, *also) if name in os.environ}
