"""What kind of thing a response is, by its Content-Type, its first bytes and its file name."""

import csv
import re
from contextlib import suppress
from enum import StrEnum
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from django.utils.http import parse_header_parameters

from crawler.download.packing import MAGIC
from searchsite.extract import formats
from searchsite.extract.encoding import decode_text

MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|meta|!--|p\b|div|h1)", re.IGNORECASE)
VAGUE = (
    "", "application/octet-stream", "binary/octet-stream", "application/binary", "application/unknown",
    "application/download", "application/x-download", "application/force-download", "application/x-msdownload",
    "application/zip", "application/x-zip-compressed", "application/x-ole-storage", "application/vnd.ms-office",
)  # fmt: skip
ZIP, OLE, RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
# The first member of a ZIP archive that is an office file or an EPUB. Its name starts at byte 30.
OFFICE_MEMBER = re.compile(
    rb"mimetype|\[Content_Types\]|(?:_rels|docProps|customXml|word|xl|ppt|OEBPS|EPUB|Configurations2|Thumbnails)/"
    rb"|META-INF/(?:manifest|container)\.xml|(?:content|meta|styles|settings)\.xml"
)
NAMES_NO_FORMAT = ("", ".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".do", ".bin", ".dat")
CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
MARKDOWN_OPENING = re.compile(r"(?:---\r?\n\w+:|#{1,2} \S.*\r?\n\s*[^#\s]|#{1,2} \S.*\r?\n\r?\n|.+\r?\n={3,}\r?\n)")
FAMILIES = {"image": "an image", "video": "a video", "audio": "a sound recording", "font": "a font"}


class Media(StrEnum):
    HTML = "html"
    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"
    PDF = "pdf"
    OFFICE = "office"  # one of `formats.OFFICE`; only the whole file tells which
    XML = "xml"
    GZIP = "gzip"
    UNKNOWN = "unknown"  # the first bytes must tell
    OTHER = "other"


MEDIA = {
    formats.HTML: Media.HTML,
    formats.TEXT: Media.TEXT,
    formats.MARKDOWN: Media.MARKDOWN,
    formats.CSV: Media.CSV,
    formats.PDF: Media.PDF,
} | dict.fromkeys(formats.OFFICE, Media.OFFICE)


def media_type(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower()[:80]


def file_name(url: str, content_disposition: str = "") -> str:
    """The name under which a browser would save the response."""
    given = None
    with suppress(LookupError, ValueError):  # it names an unknown encoding
        given = parse_header_parameters(content_disposition)[1].get("filename")
    return re.split(r"[/\\]", unquote(given or urlsplit(url).path))[-1]


def declared_media(content_type: str) -> Media:
    name = media_type(content_type)
    if media := MEDIA.get(formats.by_type(name)):
        return media
    if name in ("application/gzip", "application/x-gzip"):
        return Media.GZIP
    if name.endswith(("/xml", "+xml")) and not name.startswith("image/"):
        return Media.XML
    return Media.UNKNOWN if name in VAGUE else Media.OTHER


def actual_media(content_type: str, start: bytes, name: str = "") -> Media:
    """The content counts first, then the Content-Type, then the file's `name`."""
    declared, named = declared_media(content_type), MEDIA.get(formats.by_name(name))
    if start.lstrip().startswith(b"%PDF-"):
        return Media.PDF
    if start.startswith(MAGIC):
        return Media.GZIP
    if start.startswith((OLE, RTF)):
        return Media.OFFICE
    if start.startswith(ZIP):
        return Media.OFFICE if Media.OFFICE in (declared, named) or OFFICE_MEMBER.match(start, 30) else Media.OTHER
    if start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x7fELF")):
        return Media.OTHER
    if declared in (Media.UNKNOWN, Media.TEXT) and named in (Media.MARKDOWN, Media.CSV):
        return named
    may_be_a_page = declared in (Media.UNKNOWN, Media.XML, Media.PDF, Media.OFFICE)
    if may_be_a_page and (MARKUP.match(start) or b"<html" in start[:1000]):
        return Media.HTML
    if declared is Media.OFFICE and (named is Media.CSV or _by_text(start) is Media.CSV):
        return Media.CSV  # Windows gives CSV files the type of Excel's
    if declared is not Media.UNKNOWN:
        return declared
    if named or start.lstrip().startswith(b"<"):
        return named or Media.XML
    return _by_text(start) if PurePosixPath(name).suffix.lower() in NAMES_NO_FORMAT else Media.OTHER


def format_of(media: Media, content_type: str, name: str) -> formats.Format:
    """For an office file this is only what its type or its name claims, if either does."""
    claims = formats.by_type(media_type(content_type)), formats.by_name(name)
    candidates = claims if media is Media.OFFICE else MEDIA
    return next((each for each in candidates if MEDIA.get(each) is media), formats.OTHER)


def not_indexed(content_type: str, name: str = "") -> str:
    """The reason for skipping a response of no format that is read."""
    declared, suffix = media_type(content_type), PurePosixPath(name).suffix.lower()
    if family := FAMILIES.get(declared.partition("/")[0]):
        what = f"{family} ({declared})"
    elif suffix not in NAMES_NO_FORMAT and re.fullmatch(r"\.\w{1,8}", suffix) and not MEDIA.get(formats.by_name(name)):
        what = f"a {suffix} file"
    else:
        what = "neither a page nor a document"
    return f"its type is not indexed: {what}"


def _by_text(start: bytes) -> Media:
    """Markdown and CSV have no signature, but a typical opening."""
    text = decode_text(start, "")
    if CONTROL.search(text):
        return Media.OTHER
    if MARKDOWN_OPENING.match(text):
        return Media.MARKDOWN
    lines = text[: text.rfind("\n") + 1].splitlines()  # the last line may be cut
    for delimiter in ",;\t":
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter) if row]
        if len(widths) > 1 and widths[0] > 1 and set(widths[: max(2, len(widths) - 1)]) == {widths[0]}:
            return Media.OTHER if text.startswith(("{", "[")) else Media.CSV
    return Media.OTHER
