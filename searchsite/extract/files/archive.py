"""The XML parts of a file that is a ZIP archive. They only add to its text, so one that cannot be read is empty."""

import zipfile
import zlib
from contextlib import suppress
from io import BytesIO
from typing import Any

from lxml import etree

MAX_PART_BYTES = 20 * 2**20
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class Archive:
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
