"""Where people open a document."""

from contextvars import ContextVar

from searchsite.config import config
from searchsite.text.urls import keys

request_origin: ContextVar[str] = ContextVar("origin", default="")


def url_of(address: str, link: str) -> str:
    """Orbweave itself hands out a source's document that has no link. Outside a request, that may be only a path."""
    if link or not keys.is_key(address):
        return link or address
    return (config().public_url.rstrip("/") or request_origin.get()) + address.replace(keys.SCHEME, keys.ROUTE, 1)
