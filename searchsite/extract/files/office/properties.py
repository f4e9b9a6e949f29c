"""The title, author, dates, tags and version that an office file declares."""

import re
from contextlib import suppress
from io import BytesIO

import olefile

from searchsite.extract.files import Converted
from searchsite.extract.files.office.archive import Archive, Element, attribute
from searchsite.extract.files.office.ole import OLE_FAULTS

RTF_TEXT = r"\{\\%s ?((?:\\.|[^\\{}])*)\}"
RTF_ESCAPE = re.compile(r"\\u(-?\d{1,5}) ?(?:\\'..|\?)?|((?:\\'[0-9a-f]{2})+)|\\[a-z]+-?\d* ?|\\(.)|[\r\n]", re.I)
RTF_DATE = r"\\%s\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)"


def properties_of(body: bytes, archive: Archive) -> Converted:
    if not archive.names:
        return _ole(body) if body.startswith(olefile.MAGIC) else _rtf(body.decode("latin-1"))
    part = next((name for name in ("docProps/core.xml", "meta.xml") if name in archive.names), "")
    root = archive.xml(part or archive.epub_package())
    converted = _dublin_core(root, is_odf=part == "meta.xml")
    tags = ("keywords", "keyword", "category") if part else ("subject",)  # only in an EPUB is that a keyword
    converted.keywords = ",".join(
        text for name in tags for each in root.iter(f"{{*}}{name}") for text in each.itertext()
    )
    converted.version = (
        converted.version or _custom_version(root) or _custom_version(archive.xml("docProps/custom.xml"))
    )
    return converted


def _dublin_core(root: Element, *, is_odf: bool) -> Converted:
    """In OpenDocument, `creator` and `date` are those of the last change. `revision` only counts the saves."""

    def first(*names: str) -> str:
        return next(filter(None, (root.findtext(f".//{{*}}{name}", "").strip() for name in names)), "")

    return Converted(
        title=first("title"),
        author=first("initial-creator", "creator"),
        created=first("creation-date") if is_odf else first("created", "date"),
        modified=first("meta[@property='dcterms:modified']", "modified", "date"),
        version=first("version", "meta[@property='schema:version']"),
    )


def _custom_version(root: Element) -> str:
    custom = root.iter("{*}user-defined", "{*}property")
    return next(("".join(each.itertext()) for each in custom if attribute(each, "name").lower() == "version"), "")


def _ole(body: bytes) -> Converted:
    converted = Converted()
    with suppress(*OLE_FAULTS), olefile.OleFileIO(BytesIO(body)) as file:
        summary = file.get_metadata()
        code_page = (summary.codepage or 1252) % 2**16  # stored with a sign
        values = summary.title, summary.author, summary.keywords, summary.category, summary.doc_version
        title, author, keywords, category, version = (_in_code_page(value or "", code_page) for value in values)
        created, modified = str(summary.create_time or ""), str(summary.last_saved_time or "")
        converted = Converted("", title, author, created, modified, keywords=f"{keywords},{category}", version=version)
        for custom in file.get_userdefined_properties("\x05DocumentSummaryInformation"):
            if not version and str(custom["property_name"]).lower() == "version":
                converted.version = _in_code_page(custom["value"] or "", code_page)
    return converted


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

    keywords = ",".join(map(text, ("keywords", r"(?:\*\\)?category")))
    version = text(r"propname Version\}\\proptype\d+\{\\staticval")
    return Converted(
        "", text("title"), text("author"), date("creatim"), date("revtim"), keywords=keywords, version=version
    )


def _in_code_page(value: bytes | str, code_page: int) -> str:
    if not isinstance(value, bytes):
        return str(value)
    with suppress(LookupError):
        return value.decode("mac_roman" if code_page == 10_000 else f"cp{code_page}", "replace")
    return value.decode("cp1252", "replace")
