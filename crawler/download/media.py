"""What kind of thing a response is."""

import re
from enum import StrEnum

from crawler.download.packing import MAGIC

MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|meta|!--|p\b|div|h1)", re.IGNORECASE)
VAGUE = ("", "application/octet-stream", "binary/octet-stream", "application/x-download", "application/unknown")


class Media(StrEnum):
    HTML = "html"
    TEXT = "text"
    PDF = "pdf"
    XML = "xml"
    GZIP = "gzip"
    UNKNOWN = "unknown"  # the first bytes must tell
    OTHER = "other"


def media_type(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower()[:80]


def declared_media(content_type: str) -> Media:
    name = media_type(content_type)
    if name in ("text/html", "application/xhtml+xml"):
        return Media.HTML
    if name in ("text/plain", "text/markdown", "text/x-markdown", "text/x-rst"):
        return Media.TEXT
    if name in ("application/pdf", "application/x-pdf"):
        return Media.PDF
    if name in ("application/gzip", "application/x-gzip"):
        return Media.GZIP
    if name.endswith(("/xml", "+xml")) and not name.startswith("image/"):
        return Media.XML
    return Media.UNKNOWN if name in VAGUE else Media.OTHER


def actual_media(content_type: str, start: bytes) -> Media:
    declared = declared_media(content_type)
    if start.lstrip().startswith(b"%PDF-"):
        return Media.PDF
    if start.startswith(MAGIC):
        return Media.GZIP
    if start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x7fELF")):
        return Media.OTHER
    if declared in (Media.UNKNOWN, Media.XML, Media.PDF) and (MARKUP.match(start) or b"<html" in start[:1000]):
        return Media.HTML
    if declared is Media.UNKNOWN:
        return Media.XML if start.lstrip().startswith(b"<") else Media.OTHER
    return declared
