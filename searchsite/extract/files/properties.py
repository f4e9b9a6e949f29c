"""What anydoc does not give of an office file: its parts, and the title, author and dates that it declares."""

import re
import struct
import zipfile
import zlib
from contextlib import suppress
from io import BytesIO
from typing import Any

import olefile
from lxml import etree

from searchsite.extract.files import Converted

MAX_PART_BYTES = 20 * 2**20
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)
OLE_FAULTS = (OSError, ValueError, LookupError, ArithmeticError, struct.error)
RTF_TEXT = r"\{\\%s ?((?:\\.|[^\\{}])*)\}"
RTF_ESCAPE = re.compile(r"\\u(-?\d{1,5}) ?(?:\\'..|\?)?|((?:\\'[0-9a-f]{2})+)|\\[a-z]+-?\d* ?|\\(.)|[\r\n]", re.I)
RTF_DATE = r"\\%s\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)"


class Archive:
    """The XML parts of a ZIP archive. They only add to a file's text, so one that cannot be read is empty."""

    def __init__(self, body: bytes) -> None:
        self.names: list[str] = []
        if body.startswith(b"PK"):
            with suppress(*ZIP_FAULTS):
                self._zip = zipfile.ZipFile(BytesIO(body))
                self.names = self._zip.namelist()

    def xml(self, name: str) -> Any:
        if self.names:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            with suppress(etree.XMLSyntaxError, *ZIP_FAULTS), self._zip.open(name) as part:
                return etree.fromstring(part.read(MAX_PART_BYTES), parser)
        return etree.Element("missing")

    def epub_package(self) -> str:
        """The name of the part that holds an EPUB's metadata and its order of chapters."""
        roots = self.xml("META-INF/container.xml").iter("{*}rootfile")
        return next((root.get("full-path", "") for root in roots), "")


def properties_of(body: bytes, archive: Archive) -> Converted:
    if archive.names:
        part = next((name for name in ("docProps/core.xml", "meta.xml") if name in archive.names), "")
        return _dublin_core(archive.xml(part or archive.epub_package()), is_odf=part == "meta.xml")
    return _ole(body) if body.startswith(olefile.MAGIC) else _rtf(body.decode("latin-1"))


def _dublin_core(root: Any, *, is_odf: bool) -> Converted:
    """In OpenDocument, `creator` and `date` are those of the last change."""

    def first(*names: str) -> str:
        return next(filter(None, (root.findtext(f".//{{*}}{name}", "").strip() for name in names)), "")

    modified = next((meta.text for meta in root.iterfind(".//{*}meta[@property='dcterms:modified']")), "")
    return Converted(
        title=first("title"),
        author=first("initial-creator", "creator"),
        created=first("creation-date") if is_odf else first("created", "date"),
        modified=modified or first("modified", "date"),
    )


def _ole(body: bytes) -> Converted:
    with suppress(*OLE_FAULTS), olefile.OleFileIO(BytesIO(body)) as file:
        summary = file.get_metadata()
        code_page = (summary.codepage or 1252) % 2**16  # stored with a sign
        title, author = (_in_code_page(value or "", code_page) for value in (summary.title, summary.author))
        return Converted("", title, author, str(summary.create_time or ""), str(summary.last_saved_time or ""))
    return Converted()


def _rtf(source: str) -> Converted:
    code_page = int(match[1]) if (match := re.search(r"\\ansicpg(\d{1,5})", source)) else 1252
    info = source.partition(r"{\info")[2][:20_000]

    def unescaped(match: re.Match[str]) -> str:
        if match[1]:
            return chr(int(match[1]) % 2**16)
        return _in_code_page(bytes.fromhex(match[2].replace("\\'", "")), code_page) if match[2] else match[3] or ""

    def text(name: str) -> str:
        found = re.findall(RTF_TEXT % name, info)[:2]  # a second one is the same in Unicode
        units = RTF_ESCAPE.sub(unescaped, found[-1]) if found else ""
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def date(name: str) -> str:
        return "-".join(part.zfill(2) for part in match.groups()) if (match := re.search(RTF_DATE % name, info)) else ""

    return Converted("", text("title"), text("author"), date("creatim"), date("revtim"))


def _in_code_page(value: bytes | str, code_page: int) -> str:
    if not isinstance(value, bytes):
        return str(value)
    with suppress(LookupError):
        return value.decode("mac_roman" if code_page == 10_000 else f"cp{code_page}", "replace")
    return value.decode("cp1252", "replace")
