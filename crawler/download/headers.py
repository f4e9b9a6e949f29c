"""What a response's headers say."""

from string import punctuation
from urllib.parse import quote

from scrapy.http import Response

from searchsite.text.urls import joined

REDIRECTS = (301, 302, 303, 307, 308)


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def headers(response: Response, name: str) -> list[str]:
    return [value.decode("latin-1") for value in response.headers.getlist(name)]


def redirect_target(response: Response) -> str:
    """Empty unless it redirects. Bytes that are not ASCII go back as they came: their encoding is the server's own."""
    location = (response.headers.get("Location") or b"").strip() if response.status in REDIRECTS else b""
    try:
        return joined(response.url, quote(location, safe=punctuation)) if location else ""
    except ValueError:
        return ""
