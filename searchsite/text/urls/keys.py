"""The address of a source's document, which has no URL of its own: doc://source-3fa9c2e1b7d0/plans/move.docx.

It has a URL's form, so that scopes, patterns and takedowns treat it like one. It tells nothing of the source's seed.
"""

import re
from urllib.parse import quote, unquote

from searchsite.text.ids import stable_id

SCHEME, ROUTE = "doc://", "/files/"
IN_A_URL = re.compile(rf"(?:^{SCHEME}|{ROUTE})(source-[0-9a-f]{{12}}/[^#?]*)")


def root_of(seed: str) -> str:
    return f"{SCHEME}source-{stable_id(seed) % 16**12:012x}/"


def quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")  # a file's name may be in any encoding


def path_of(address: str) -> str:
    return unquote(address.split("/", 3)[3], errors="surrogateescape")


def is_key(address: str) -> bool:
    return address.startswith(SCHEME)


def key_in(url: str) -> str | None:
    """The key itself, or the one that Orbweave hands out at this URL."""
    return SCHEME + quoted(unquote(found[1], errors="surrogateescape")) if (found := IN_A_URL.search(url)) else None
