"""What OPENSEARCH_URL says."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from searchsite.errors import InputError

DEFAULT_NAME = "orbweave"
DEFAULT_PORTS = {"http": 80, "https": 443}
URL = re.compile(r"(?P<scheme>https?)://(?:(?P<credentials>[^/]*)@)?(?P<nodes>[^/@]+)(?:/(?P<name>[^/]*)/?)?")
NODE = re.compile(r"(?P<host>[A-Za-z0-9_.-]+|\[[0-9a-fA-F:]+\])(?::(?P<port>[0-9]{1,5}))?")
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")  # no dot, so that `NAME.*` never reaches another installation


@dataclass(frozen=True)
class Address:
    nodes: tuple[tuple[str, int], ...]
    name: str
    has_tls: bool
    credentials: tuple[str, str] | None = field(repr=False)


def opensearch_address() -> Address | None:
    """None if the index is in the home."""
    return parse_address(url) if (url := os.environ.get("OPENSEARCH_URL", "").strip()) else None


def parse_address(url: str) -> Address:
    """No error quotes the URL: a password may stand anywhere in a mistyped one."""
    parts = URL.fullmatch(url)
    nodes = [NODE.fullmatch(node) for node in parts["nodes"].split(",")] if parts else []
    if not parts or not all(node and int(node["port"] or 0) < 2**16 for node in nodes):
        raise InputError(
            "OPENSEARCH_URL must look like https://user:password@host:9200/name, with %2F for a / in the password"
        )
    if not NAME.fullmatch(name := parts["name"] or DEFAULT_NAME):
        raise InputError("the name at the end of OPENSEARCH_URL may have only a to z, digits, - and _")
    user, _, password = (parts["credentials"] or "").partition(":")
    return Address(
        tuple((node["host"], int(node["port"] or DEFAULT_PORTS[parts["scheme"]])) for node in nodes if node),
        name,
        parts["scheme"] == "https",
        (unquote(user), unquote(password)) if user else None,
    )
