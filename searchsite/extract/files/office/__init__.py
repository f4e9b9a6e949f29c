"""Word, Excel and PowerPoint files, their OpenDocument twins, RTF, EPUB and CSV.

anydoc reads documents and slides, but it takes hidden text for text and skips headers, footers and comments. So each
format has a module that first gives it the file as a reader sees it. Spreadsheets have readers of their own.
"""

import zipfile
from collections.abc import Iterator
from io import BytesIO

import anydoc
import olefile
from lxml import etree

from searchsite.extract import formats
from searchsite.extract.files import Converted, damaged, locked
from searchsite.extract.files.office import doc, docx, epub, odf, ppt, pptx, rtf
from searchsite.extract.files.office.anydoc_html import Visible, html_of
from searchsite.extract.files.office.archive import ZIP_FAULTS, Archive
from searchsite.extract.files.office.ole import OLE_FAULTS
from searchsite.extract.files.office.properties import properties_of
from searchsite.extract.files.office.sheets import Sheet, delimited, document_of, ods, xls, xlsb, xlsx
from searchsite.extract.formats import Format

FAULTS = (*ZIP_FAULTS, *OLE_FAULTS, etree.XMLSyntaxError)


def convert(body: bytes, claimed: Format) -> tuple[Format, Converted | None]:
    """`claimed` is what the file's type or name says it is, or OTHER."""
    if not (name := anydoc.format_from_bytes(body)):
        _check_container(body)
        if claimed != formats.OTHER:
            raise damaged()
        return formats.OTHER, None
    archive = Archive(body)
    if archive.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise locked()
    converted = properties_of(body, archive)
    try:
        if name in ("ods", "xlsx"):
            converted.document, converted.margins = document_of(_sheets(name, body, archive))
        else:
            visible = _visible(name, body, archive)
            converted.html, converted.margins = html_of(visible), visible.margins
    except FAULTS:
        raise damaged() from None
    return formats.by_name(f".{name}"), converted


def convert_csv(text: str) -> Converted:
    return Converted(document=document_of([delimited.sheet_of(text)])[0])


def _sheets(name: str, body: bytes, archive: Archive) -> Iterator[Sheet]:
    """anydoc has one name for Excel's three formats."""
    if name == "ods":
        return ods.sheets_of(archive)
    if not archive.names:
        return xls.sheets_of(body)
    return xlsb.sheets_of(archive) if archive.main_part().endswith(".bin") else xlsx.sheets_of(archive)


def _visible(name: str, body: bytes, archive: Archive) -> Visible:
    if archive.names:
        return {"docx": docx.visible, "pptx": pptx.visible, "epub": epub.visible}.get(name, odf.visible)(archive)
    return {"doc": doc.visible, "ppt": ppt.visible, "rtf": rtf.visible}[name](body)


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
