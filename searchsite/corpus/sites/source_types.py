"""The types of site that are no web site, by their seed's scheme. `searchsite/sources` reads them."""

import os
import re
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from searchsite.errors import InputError
from searchsite.text.urls.keys import quoted

ENTRY_POINTS = "orbweave.sources"
OPTIONS = ("link", "permissions", "branch", "endpoint", "ssh_key")  # a web site has none of these
PATH = re.compile(r"/(?!/)|\.\.?(?:/|$)|~")
SCP_STYLE = re.compile(r"git@([\w.-]+):(?!\d+/)/?(.+)")
PUSH_NAME = re.compile(r"push:[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


class SourceType(NamedTuple):
    label: str
    reader: str  # module:Class; empty for one that is sent its documents
    options: tuple[str, ...] = ()
    example: str = ""  # of a seed, which must then have a host and a path


FOLDERS, FORGES = "searchsite.sources.folders", "searchsite.sources.forges"
GIT = SourceType("Git repository", "searchsite.sources.git:Repository", ("link", "branch"), "git+https://HOST/REPO")
GITEA = SourceType("Gitea or Forgejo", f"{FORGES}.gitea:Gitea", ("permissions",), "gitea+https://HOST/OWNER")
GITHUB = SourceType("GitHub", f"{FORGES}.github:GitHub", ("permissions",), "github+https://github.com/OWNER")
BUILT_IN = {
    "file": SourceType("Folder", f"{FOLDERS}.local:LocalFolder", ("link", "permissions")),
    "smb": SourceType("Windows share", f"{FOLDERS}.smb:Share", ("link",), "smb://HOST/SHARE"),
    "s3": SourceType("S3 bucket", f"{FOLDERS}.s3:Bucket", ("link", "endpoint")),
    "push": SourceType("Pushed documents", "", ("link",)),
    "git+file": GIT._replace(example=""),
    "git+ssh": GIT._replace(options=(*GIT.options, "ssh_key")),
    **{
        f"{name}+{scheme}": each
        for name, each in (("git", GIT), ("gitea", GITEA), ("github", GITHUB))
        for scheme in ("https", "http")
    },
}


def type_of(seed: str) -> SourceType | None:
    """None for a web site."""
    scheme = seed.partition(":")[0].lower()
    return None if scheme in ("http", "https") else BUILT_IN.get(scheme) or _installed().get(scheme)


@cache
def _installed() -> dict[str, SourceType]:
    from importlib.metadata import entry_points

    return {each.name: SourceType(each.name, each.value, OPTIONS) for each in entry_points(group=ENTRY_POINTS)}


def parse(text: str) -> tuple[str, str] | None:
    """A source's seed in its one spelling, and the user and password that stood in it. None for any other text."""
    if PATH.match(text):
        return _local("file", os.path.expanduser(text)), ""
    if scp := SCP_STYLE.fullmatch(text):
        text = f"git+ssh://git@{scp[1]}/{scp[2]}"
    if not (known := type_of(text)) or (re.fullmatch(r"\w+(?::\d+(?:/.*)?)?", text) and not text.startswith("push:")):
        return None  # an intranet's host may be called s3
    scheme, _, rest = text.partition(":")
    if (scheme := scheme.lower()) == "push":
        if not PUSH_NAME.fullmatch(seed := f"push:{rest}"):
            raise InputError("write push:NAME, with up to 64 letters, digits, dots and dashes")
        return seed, ""
    if scheme in ("file", "git+file") and (local := re.fullmatch(r"//(?:localhost)?(/.*)", rest)):
        return _local(scheme, unquote(local[1], errors="surrogateescape")), ""
    if scheme not in BUILT_IN and not rest.startswith("//"):
        return f"{scheme}:{rest}", ""
    try:
        parts = urlsplit(text)
        is_whole = parts.hostname and parts.port != 0 and (parts.path.strip("/") or not known.example)
    except ValueError:
        is_whole = False
    if (is_local := scheme in ("file", "git+file")) or not is_whole or parts.netloc.startswith("-"):
        raise InputError(f"write this seed like {known.example or scheme + (':///PATH' if is_local else '://NAME')}")
    user, _, host = parts.netloc.rpartition("@")
    if scheme == "git+ssh" and user:  # no secret, and a part of the address
        user, host = "", f"{user.partition(':')[0]}@{host}"
    path = quoted(unquote(parts.path)).strip("/")
    return f"{scheme}://{host.lower()}/{path}".rstrip("/") + f"?{parts.query}" * bool(parts.query), unquote(user)


def _local(scheme: str, path: str) -> str:
    if "\0" in path:
        raise InputError("a path cannot have a NUL character")
    return f"{scheme}://{quoted(os.path.abspath(path))}"


def local_path(seed: str) -> str | None:
    """For a folder or a repository on this machine."""
    scheme, _, path = seed.partition("://")
    return unquote(path, errors="surrogateescape") if scheme in ("file", "git+file") else None


def path_under(seed: str, place: str) -> str | None:
    """Where a place lies in the source with that seed, however symbolic links lead to either. Empty for its top."""
    for start, whole in ((seed, place), (_resolved(seed), _resolved(place))):
        if f"{whole}/".startswith(start := start.rstrip("/") + "/"):
            return whole[len(start) :]
    return None


def _resolved(seed: str) -> str:
    return _local(seed.partition(":")[0], os.path.realpath(path)) if (path := local_path(seed)) else seed
