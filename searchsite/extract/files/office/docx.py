"""What a reader sees of a .docx file."""

import email
from collections.abc import Iterator
from html import escape
from typing import cast

from lxml import etree

from searchsite.extract.encoding import decode_text
from searchsite.extract.files import checkbox
from searchsite.extract.files.office.anydoc_html import Visible
from searchsite.extract.files.office.archive import TRUE, Archive, Element, attribute, name_of, remove
from searchsite.extract.files.office.drawingml import remove_hidden_shapes, text_of

KEPT_IN_A_HIDDEN_RUN = ("fldChar", "instrText")  # a field may go on in runs that show
PRIVATE_USE = range(0xE000, 0xF900)


def visible(archive: Archive) -> Visible:
    main = archive.main_part()
    styles = Styles(archive.xml(next(iter(archive.related(main, "styles")), "")))
    hidden_comments: set[str] = set()

    def shown(root: Element) -> Element:
        hidden_comments.update(_remove_hidden_text(root, styles))
        remove_hidden_shapes(root)
        _spell_out(root)
        return root

    body = shown(archive.edit(main))
    for notes in archive.related(main, "footnotes", "endnotes"):
        shown(archive.edit(notes))
    margins = [text_of(shown(archive.xml(part))) for part in _headers_and_footers(archive, main, body)]
    for part in archive.related(main, "comments"):
        margins += (text_of(each) for each in shown(archive.xml(part)) if attribute(each, "id") not in hidden_comments)
    inserted = "".join(_inserted_html(archive.read(part)) for part in archive.related(main, "aFChunk"))
    return Visible(archive.saved(), margins, more_html=inserted)


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._hiding = {name for name in self._styles if self._hides(name)}
        defaults = (name for name, style in self._styles.items() if attribute(style, "default") in TRUE)
        self._default = next((name for name in defaults if attribute(self._styles[name], "type") == "paragraph"), "")

    def hide(self, run: Element) -> bool:
        """A run's own setting decides. Else each of its styles that hides text switches the others' result over."""
        if (own := run.find("{*}rPr/{*}vanish")) is not None:
            return _is_on(own)
        if not self._hiding:
            return False
        paragraph, table = (next(run.iterancestors(tag), run) for tag in ("{*}p", "{*}tbl"))
        names = (
            attribute(run.find("{*}rPr/{*}rStyle"), "val"),
            attribute(paragraph.find("{*}pPr/{*}pStyle"), "val", self._default),
            attribute(table.find("{*}tblPr/{*}tblStyle"), "val"),
        )
        return sum(name in self._hiding for name in names) % 2 == 1

    def _hides(self, name: str) -> bool:
        seen = set()
        while (style := self._styles.get(name)) is not None and name not in seen:
            if (setting := style.find("{*}rPr/{*}vanish")) is not None:
                return _is_on(setting)
            seen.add(name)
            name = attribute(style.find("{*}basedOn"), "val")
        return False


def _is_on(setting: Element | None) -> bool:
    return setting is not None and attribute(setting, "val", "1") in TRUE


def _remove_hidden_text(root: Element, styles: Styles) -> Iterator[str]:
    """Yields the comments on it. A comment's own mark says nothing: older versions of Word hide every one."""
    remove(mark.getparent().getparent() for mark in root.iterfind(".//{*}trPr/{*}del"))
    deleted = {run for change in root.iter("{*}del", "{*}moveFrom") for run in change.iter("{*}r")}
    follows_hidden_text = False
    for run in list(root.iter("{*}r")):
        is_hidden = run in deleted or styles.hide(run)
        if (mark := run.find("{*}commentReference")) is None:
            follows_hidden_text = is_hidden
        elif follows_hidden_text:
            yield attribute(mark, "id")
        if is_hidden:
            remove(child for child in run if name_of(child) not in KEPT_IN_A_HIDDEN_RUN)


def _spell_out(root: Element) -> None:
    """Writes as text what Word shows and anydoc would skip."""
    for element in list(root.iter("{*}noBreakHyphen", "{*}sym", "{*}ruby", "{*}ffData", "{*}textpath")):
        text, place = "", element
        match name_of(element):
            case "noBreakHyphen":
                text = "-"
            case "sym" if (code := int(attribute(element, "char") or "20", 16)) not in PRIVATE_USE:
                text = chr(code) if 0x20 <= code < 0xD800 else ""
            case "ruby":
                text = "".join(map(text_of, element.iterfind("{*}rubyBase")))
            case "ffData":
                text, place = _choice_in(element), element.getparent()
            case "textpath" if element.get("string"):  # WordArt, and watermarks
                text, place = f" {element.get('string')} ", next(element.iterancestors("{*}pict"), element)
        if text:
            place.addprevious(written := etree.Element(etree.QName(etree.QName(place).namespace, "t")))
            written.text = text
    remove(root.iter("{*}ruby"))


def _choice_in(field: Element) -> str:
    """The value of a form's check box or list. That of a text field is text already."""
    if (box := field.find("{*}checkBox")) is not None:
        state = box.find("{*}checked")
        return checkbox(_is_on(box.find("{*}default") if state is None else state))
    entries = {str(n): attribute(entry, "val") for n, entry in enumerate(field.iterfind("{*}ddList/{*}listEntry"))}
    default = attribute(field.find("{*}ddList/{*}default"), "val", "0")
    return entries.get(attribute(field.find("{*}ddList/{*}result"), "val", default), "")


def _headers_and_footers(archive: Archive, main: str, body: Element) -> list[str]:
    """Word keeps those of first and even pages when they are switched off. A section inherits what it does not name."""
    relations, settings = archive.relations(main), map(archive.xml, archive.related(main, "settings"))
    has_even = any(_is_on(each.find("{*}evenAndOddHeaders")) for each in settings)
    current: dict[tuple[str, str], str] = {}
    used: list[str] = []
    for section in body.iter("{*}sectPr"):
        for each in section.iterchildren("{*}headerReference", "{*}footerReference"):
            current[name_of(each), attribute(each, "type")] = attribute(each, "id")
        is_shown = {"first": _is_on(section.find("{*}titlePg")), "even": has_even}
        used += (key for (_, pages), key in current.items() if is_shown.get(pages, True))
    return [relations[key].target for key in dict.fromkeys(used) if key in relations]


def _inserted_html(part: bytes) -> str:
    """Programs that turn a page into a Word file often just enclose it, as it is or as a web archive."""
    if part.startswith((b"PK", b"{\\rtf")):
        return ""
    if part.lstrip().startswith(b"MIME-"):
        pages = (each for each in email.message_from_bytes(part).walk() if each.get_content_type() == "text/html")
        part = b"".join(cast(bytes, page.get_payload(decode=True)) for page in pages)
    text = decode_text(part, "text/html")
    return text if text.lstrip().startswith("<") else f"<p>{escape(text)}</p>"
