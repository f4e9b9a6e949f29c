"""Word, Excel and PowerPoint files, their OpenDocument twins, RTF, EPUB and CSV.

anydoc's `to_document` reads them on this machine. Its other calls can upload a file for OCR, and are never used.
"""

import zipfile
from html import escape
from io import BytesIO

import anydoc
import olefile

from searchsite.extract import UnreadableError, formats
from searchsite.extract.files import Converted, damaged, locked
from searchsite.extract.files.office_html import HtmlWriter, places_in
from searchsite.extract.files.properties import OLE_FAULTS, Archive, properties_of
from searchsite.extract.formats import Format
from searchsite.reasons import Reason


def convert(body: bytes, claimed: Format) -> tuple[Format, Converted | None]:
    """`claimed` is what the file's type or name says it is, or OTHER."""
    try:
        document = _parse(body)
    except anydoc.UnsupportedError:
        _check_container(body)
        if claimed != formats.OTHER:
            raise damaged() from None
        return formats.OTHER, None
    found, archive = formats.by_name(f".{anydoc.format_from_bytes(body)}"), Archive(body)
    converted = properties_of(body, archive)
    converted.html = HtmlWriter(places_in(found, archive)).document(document)
    if found == formats.EXCEL:
        converted.html += "".join(f'<a href="{escape(href)}"></a>' for href in _links_in_cells(archive))
    return found, converted


def convert_csv(text: str) -> Converted:
    return Converted(HtmlWriter().document(_parse(text.encode(), "csv")) if text.strip() else "")


def _parse(body: bytes, name: anydoc.Format | None = None) -> anydoc.Document:
    try:
        return anydoc.to_document(body, name)
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError:
        raise UnreadableError("too large: it unpacks to more than can be read safely", Reason.TOO_LARGE) from None
    except (anydoc.MalformedError, anydoc.MissingPartError):
        raise damaged() from None


def _check_container(body: bytes) -> None:
    """Tell a damaged or locked office file from an archive, an installer or a mail, which share its containers."""
    if body.startswith(olefile.MAGIC):
        try:
            streams = olefile.OleFileIO(BytesIO(body), raise_defects=olefile.DEFECT_INCORRECT).listdir()
        except OLE_FAULTS:
            raise damaged() from None
        if ["EncryptedPackage"] in streams:
            raise locked()
    elif not zipfile.is_zipfile(BytesIO(body)):
        raise damaged()


def _links_in_cells(archive: Archive) -> list[str]:
    """anydoc gives only their text."""
    return [
        link.get("Target", "")
        for name in archive.names
        if name.startswith("xl/worksheets/_rels/")
        for link in archive.xml(name)
        if link.get("Type", "").endswith("/hyperlink")
    ]
