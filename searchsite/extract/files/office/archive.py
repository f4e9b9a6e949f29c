"""The ZIP archive of XML parts that the newer formats are."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html.entities import html5
from io import BytesIO
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from searchsite.extract import UnreadableError
from searchsite.reasons import Reason

MAX_PART_BYTES, MAX_STREAMED_BYTES = 128 * 2**20, 512 * 2**20
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)
PARSING = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "huge_tree": True}
NAMED_CHARACTER = re.compile(rb"&(?!amp;|lt;|gt;|quot;|apos;)(\w+;|(?!#))")
TRUE = ("1", "true", "on")

Element = Any  # lxml has no types


class Relation(NamedTuple):
    kind: str  # the end of its type, such as "header"
    target: str  # a part's name, or a link's address


class Archive:
    def __init__(self, body: bytes) -> None:
        self.names: dict[str, zipfile.ZipInfo] = {}
        self._body = body
        self._edited: dict[str, Element] = {}
        if body.startswith(b"PK"):
            with suppress(*ZIP_FAULTS):
                self._zip = zipfile.ZipFile(BytesIO(body))
                self.names = {entry.filename: entry for entry in self._zip.infolist()}

    def read(self, name: str) -> bytes:
        """A part that is missing is empty."""
        return self._open(name, MAX_PART_BYTES).read() if name in self.names else b""

    def xml(self, name: str) -> Element:
        """For a part that only adds to a file's text: one that cannot be read is empty."""
        with suppress(etree.XMLSyntaxError, *ZIP_FAULTS):
            return etree.fromstring(self.read(name), etree.XMLParser(**PARSING))
        return etree.Element("missing")

    def mended(self, name: str) -> Element:
        """As much of a part as can be read. anydoc reads a faulty one too, and would find what is hidden in it."""
        source = _with_numbered_characters(self.read(name))
        root = etree.fromstring(source, etree.XMLParser(recover=True, **PARSING)) if source else None
        return etree.Element("missing") if root is None else root

    def edit(self, name: str) -> Element:
        """A part whose changes `saved` keeps."""
        if name not in self._edited:
            self._edited[name] = self.mended(name)
        return self._edited[name]

    def saved(self) -> bytes:
        """The edited parts are appended, and take the old ones' places in the directory. Pictures are not touched."""
        with zipfile.ZipFile(file := BytesIO(self._body), "a") as copy:
            copy.filelist = [entry for entry in copy.filelist if entry.filename not in self._edited]
            copy.NameToInfo.clear()
            for name, root in self._edited.items():
                copy.writestr(name, etree.tostring(root, encoding="utf-8"))
        return file.getvalue()

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """The elements with these local names, each as it ends. It is then forgotten, so that memory stays level."""
        wanted = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(self._open(name, MAX_STREAMED_BYTES), tag=wanted, **PARSING):
            yield element
            element.clear()
            if (before := element.getprevious()) is not None and before.tag == element.tag:
                element.getparent().remove(before)

    def relations(self, name: str) -> dict[str, Relation]:
        """What a part of an Office Open XML file refers to, by id."""
        folder, file = posixpath.split(name)
        return {
            each.get("Id"): Relation(
                each.get("Type", "").rpartition("/")[2],
                each.get("Target", "")
                if each.get("TargetMode") == "External"
                else beside(name, each.get("Target", "")),
            )
            for each in self.xml(posixpath.join(folder, "_rels", f"{file}.rels"))
        }

    def related(self, name: str, *kinds: str) -> list[str]:
        return [target for kind, target in self.relations(name).values() if kind in kinds]

    def main_part(self) -> str:
        usual = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml", "xl/workbook.bin")
        return next((name for name in (*self.related("", "officeDocument"), *usual) if name in self.names), "")

    def epub_package(self) -> str:
        """The name of the part that holds an EPUB's metadata and its order of chapters."""
        roots = self.xml("META-INF/container.xml").iter("{*}rootfile")
        return next((root.get("full-path", "") for root in roots), "")

    def _open(self, name: str, limit: int) -> IO[bytes]:
        if self.names[name].file_size > limit:
            raise too_large()
        return self._zip.open(name)


def _with_numbered_characters(source: bytes) -> bytes:
    """An EPUB's chapters have `&eacute;` and even a bare `&`, which an XML parser would drop."""

    def numbered(match: re.Match[bytes]) -> bytes:
        return b"".join(b"&#%d;" % ord(each) for each in html5.get(match[1].decode(), match[0].decode()))

    is_utf_16 = source.startswith((b"\xff\xfe", b"\xfe\xff"))
    return source if is_utf_16 else NAMED_CHARACTER.sub(numbered, source)


def too_large() -> UnreadableError:
    return UnreadableError("too large: it unpacks to more than can be read safely", Reason.TOO_LARGE)


def beside(part: str, href: str) -> str:
    """The name of the part that another refers to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(href))).lstrip("/")


def name_of(element: Element) -> str:
    """Without its namespace, which differs between a format's versions. An entity has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """One that has a namespace comes first: a slide has both `r:id` and `id`."""
    if element is None:
        return default
    ending = f"}}{name}"
    return str(next((value for key, value in element.items() if key.endswith(ending)), element.get(name, default)))


def remove(elements: Iterable[Element]) -> None:
    """The text that follows each stays."""
    for element in list(elements):
        if name_of(element):
            element.clear(keep_tail=True)
            element.tag = "removed"
