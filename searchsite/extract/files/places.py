"""The fragment with which a link opens an office file at a heading, in the form that the file's own program takes."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from searchsite.extract import formats
from searchsite.extract.files.properties import Archive
from searchsite.extract.formats import Format

DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"


class Heading(NamedTuple):
    text: str
    bookmark: str  # the first that it holds
    last_anchor: str  # the latest in the file so far


Places = Callable[[Heading], str]


def places_in(found: Format, archive: Archive) -> Places:
    match found:
        case formats.EXCEL:
            return lambda heading: "'{}'!A1".format(heading.text.replace("'", "''"))
        case formats.ODS:
            return lambda heading: heading.text
        case formats.ODT:
            return lambda heading: heading.bookmark or f"{heading.text}|outline"
        case formats.POWERPOINT:
            return _by_title(_pptx_slides(archive))
        case formats.ODP:
            return _by_title(_odp_slides(archive))
        case formats.EPUB:
            chapters = dict(_epub_chapters(archive))
            return lambda heading: chapters.get(heading.last_anchor.partition("#")[0], "")
    return lambda heading: heading.bookmark


def _by_title(slides: Iterable[tuple[Any, str]]) -> Places:
    """anydoc does not say where a slide starts, but makes a heading of each slide's title."""
    places: dict[str, deque[str]] = defaultdict(deque)
    for title, place in slides:
        places["".join("".join(title.itertext()).split())].append(place)
    return lambda heading: left.popleft() if (left := places["".join(heading.text.split())]) else ""


def _pptx_slides(archive: Archive) -> Iterator[tuple[Any, str]]:
    parts = {link.get("Id"): link.get("Target", "") for link in archive.xml("ppt/_rels/presentation.xml.rels")}
    for number, slide in enumerate(archive.xml("ppt/presentation.xml").iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = next((parts.get(value, "") for name, value in slide.items() if name.endswith("}id")), "")
        for shape in archive.xml(posixpath.join("/ppt", part).lstrip("/")).iter("{*}sp"):
            if any(role.get("type") in ("title", "ctrTitle") for role in shape.iter("{*}ph")):
                yield shape, str(number)


def _odp_slides(archive: Archive) -> Iterator[tuple[Any, str]]:
    for slide in archive.xml("content.xml").iter(f"{DRAW}page"):
        for title in slide.iterfind(f"{DRAW}frame[@{PRESENTATION}class='title']/{DRAW}text-box"):
            yield title, slide.get(f"{DRAW}name", "")


def _epub_chapters(archive: Archive) -> Iterator[tuple[str, str]]:
    """An EPUB CFI counts elements in twos: the spine is the package's third, and lists the chapters."""
    name = archive.epub_package()
    package = archive.xml(name)
    parts = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    for number, chapter in enumerate(package.iter("{*}itemref"), 1):
        path = posixpath.join(posixpath.dirname(name), parts.get(chapter.get("idref"), ""))
        yield posixpath.normpath(path), f"epubcfi(/6/{2 * number}!/4)"
