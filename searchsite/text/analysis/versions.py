"""The names of a manual's versions, and their order."""

import re
from math import inf

# 2.1, v3, 4.x, 5.0-beta2. The parts are short, so that a DOI or a paper's number is none.
NUMBER = r"v?(?P<parts>\d{1,4}(?:\.(?:\d{1,3}|x)){0,3})(?P<prerelease>[-.]?(?:a|b|alpha|beta|rc|pre|dev)[-.]?\d{0,3})?"
NUMBERED = re.compile(NUMBER, re.IGNORECASE)
CURRENT = ("latest", "current", "stable")  # rising: beside a stable manual, the latest is that of the main branch
UNRELEASED = ("dev", "devel", "develop", "next", "main", "master", "trunk", "nightly", "unstable", "beta")
LONGEST_NAME = 60

Standing = tuple[int, tuple[float, ...]]


def numbers_of(version: str) -> tuple[int, ...]:
    """(4, 2) for v4.2.x. Empty for a version that is called by a word."""
    match = NUMBERED.fullmatch(version)
    return tuple(map(int, re.findall(r"\d+", match["parts"]))) if match else ()


def standing(version: str) -> Standing:
    """The current release has the highest. A page with no version, beside some that have one, is current too."""
    if version in CURRENT:
        return 4, (CURRENT.index(version),)
    if not (match := NUMBERED.fullmatch(version)):
        return (0 if version else 3), ()
    follows_its_series = version.isdecimal() or version.endswith(".x")  # /3/ is the newest 3.x
    return (1 if match["prerelease"] else 2), (*numbers_of(version), *([inf] if follows_its_series else []))


def covers(version: str, asked: str) -> bool:
    """Whether a manual of this version is one for what was asked: 2.x for 2.1, and v2 for 2.0."""
    own, wanted = numbers_of(version), numbers_of(asked)
    return version == asked or bool(own and wanted and own[: len(wanted)] == wanted[: len(own)])


def name_of(version: str) -> str:
    """As it is stored and filtered by."""
    return " ".join(version.lower().replace('"', " ").split())[:LONGEST_NAME]


def spellings_of(version: str) -> list[str]:
    number = version.removeprefix("v")
    return [number, f"v{number}"] if numbers_of(version) else [version]
