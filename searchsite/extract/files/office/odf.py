"""What a reader sees of an OpenDocument file."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from lxml import etree

from searchsite.extract.files import checkbox
from searchsite.extract.files.office.anydoc_html import Visible, by_title
from searchsite.extract.files.office.archive import Archive, Element, attribute, beside, name_of, remove

NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
TEXT, DRAW, TABLE, FORM = (NAMESPACE % name for name in ("text", "drawing", "table", "form"))
FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "page": "drawing-page"}
NOT_ON_SCREEN = ("none", "printer", "false")
ALWAYS = re.compile(r"(?:\w+:)?(?:1|true)", re.IGNORECASE)
HEADERS_AND_FOOTERS = re.compile("(?:header|footer)(?:-left|-first)?")
FILLED_IN_BY_THE_PROGRAM = ("page-number", "page-count", "sheet-name", "file-name", "title", "date", "time")


def visible(archive: Archive) -> Visible:
    content = archive.edit("content.xml")
    view = View(archive, content)
    view.show(content)
    margins, slides = view.take_comments(content), list(content.iter(f"{DRAW}page"))
    if not slides:
        used = {attribute(each, "style-name") for each in content.iter(f"{TEXT}p", f"{TEXT}h", f"{TABLE}table")}
        named = {view.inherited(family, name, "master-page-name") for name in used for family in ("paragraph", "table")}
        margins += view.headers_and_footers({"Standard", *named})
        return Visible(archive.saved(), margins, lambda heading: heading.bookmark or f"{heading.text}|outline")
    titles = []
    for slide in slides:
        margins += view.around(slide)
        frames = (frame for frame in slide.iterfind(f"{DRAW}frame") if attribute(frame, "class") == "title")
        titles += [(text_of(frame), attribute(slide, "name")) for frame in frames]
    return Visible(archive.saved(), margins, by_title(titles))


class View:
    """One part of a file, as its styles show it."""

    def __init__(self, archive: Archive, root: Element) -> None:
        self._archive, self._root = archive, root
        self._common = root if name_of(root) == "document-styles" else archive.xml("styles.xml")
        styles = (*self._common.iterfind("{*}styles/{*}style"), *root.iterfind("{*}automatic-styles/{*}style"))
        self._styles = {(attribute(style, "family"), attribute(style, "name")): style for style in styles}
        self._known: dict[tuple[str, str, str], str] = {}
        self._controls: dict[str, Element] = {}
        layers = self._common.iter(f"{DRAW}layer")
        self._hidden_layers = {attribute(each, "name") for each in layers if self._is_hidden(each)}

    def inherited(self, family: str, name: str, setting: str) -> str:
        """A style's value, or else its parent's."""
        if (key := (family, name, setting)) not in self._known and (style := self._styles.get(key[:2])) is not None:
            self._known[key] = ""  # styles may be each other's parents
            own = next(filter(None, (attribute(each, setting) for each in (style, *style))), "")
            self._known[key] = own or self.inherited(family, attribute(style, "parent-style-name"), setting)
        return self._known.get(key, "")

    def show(self, root: Element) -> None:
        """Takes out what is hidden, and writes as paragraphs and frames what anydoc would skip."""
        fields = filter(self._is_hidden, root.iter(f"{TEXT}hidden-paragraph"))
        remove(next(field.iterancestors(f"{TEXT}p", f"{TEXT}h"), field) for field in fields)
        self._remove_hidden(root)
        for element in list(root.iter(f"{DRAW}*", f"{TEXT}*", "{*}fieldmark")):
            name, parent = name_of(element), element.getparent()
            if element.tag == f"{DRAW}control":
                _make_a_text_box(element, [self._value_of(attribute(element, "control"))])
            elif name == "object" and (titles := self._chart_titles(element)):
                _make_a_text_box(parent, titles)
            elif name == "fieldmark":
                element.text = _choice_in(element)
            elif name in ("user-index", "table-index", "object-index", "numbered-paragraph"):
                element.tag = f"{TEXT}section"
            elif element.tag == f"{DRAW}a":
                element.tag = f"{DRAW}g"
            elif element.tag.startswith(DRAW) and name_of(parent) != "frame" and element.find(f"{TEXT}*") is not None:
                _make_a_text_box(element, [])
            if element.tag.startswith(DRAW) and name_of(parent) in ("text", "section"):  # it is anchored to a page
                element.addprevious(paragraph := etree.Element(f"{TEXT}p"))
                paragraph.append(element)

    def take_comments(self, root: Element) -> list[str]:
        comments = list(map(text_of, root.iter("{*}annotation")))
        remove(root.iter("{*}annotation"))
        return comments

    def headers_and_footers(self, names: Iterable[str]) -> list[str]:
        """Of these master pages, and of those that follow them."""
        wanted, pages = set(names), list(self._common.iter("{*}master-page"))
        wanted |= {attribute(page, "next-style-name") for page in pages if attribute(page, "name") in wanted}
        used = [page for page in pages if attribute(page, "name") in wanted] or pages[:1]
        return self._of_masters(part for page in used for part in page if HEADERS_AND_FOOTERS.fullmatch(name_of(part)))

    def around(self, slide: Element) -> list[str]:
        """A slide's header, footer and fixed date, and the shapes of its master."""
        style, master = attribute(slide, "style-name"), attribute(slide, "master-page-name")
        roles = ("header", "footer", "date-time")
        shown = [role for role in roles if self.inherited("drawing-page", style, f"display-{role}") != "false"]
        texts = [text_of(frame) for frame in slide.iter(f"{DRAW}frame") if attribute(frame, "class") in roles]
        for role in shown:
            declared = slide.getparent().iterchildren(f"{{*}}{role}-decl")
            texts += (
                each.text or "" for each in declared if attribute(each, "name") == attribute(slide, f"use-{role}-name")
            )
        if self.inherited("drawing-page", style, "background-objects-visible") != "false":
            pages = (page for page in self._common.iter("{*}master-page") if attribute(page, "name") == master)
            shapes = (shape for page in pages for shape in page.iterchildren(f"{DRAW}*"))
            texts += self._of_masters(shape for shape in shapes if attribute(shape, "class") in ("", *shown))
        return texts

    @cached_property
    def _masters(self) -> "View":
        """They are in a part of their own, where the same names stand for other automatic styles."""
        return View(self._archive, self._common)

    def _of_masters(self, elements: Iterable[Element]) -> list[str]:
        texts = []
        for element in list(elements):
            self._masters.show(element)
            remove(element.iter(*(TEXT + name for name in FILLED_IN_BY_THE_PROGRAM)))
            texts.append(text_of(element))
        return texts

    def _remove_hidden(self, element: Element, is_in_hidden_text: bool = False) -> None:
        """A span may show again what its paragraph's style hides."""
        name = name_of(element)
        if not name or name in ("automatic-styles", "forms"):
            return
        family, style = FAMILIES.get(name, ""), attribute(element, "style-name") if name in FAMILIES else ""
        is_off = name in ("tracked-changes", "ruby-text") or attribute(element, "layer") in self._hidden_layers
        is_off = is_off or (name == "page" and self.inherited(family, style, "visibility") == "hidden")
        if is_off or self._is_hidden(element) or (is_in_hidden_text and family != "text"):
            remove([element])
            return
        display = self.inherited(family, style, "display")
        is_hidden = display != "true" if display else is_in_hidden_text
        if is_hidden:
            element.text = None
        for child in element:
            self._remove_hidden(child, is_hidden)
            if is_hidden:
                child.tail = None

    @staticmethod
    def _is_hidden(element: Element) -> bool:
        """Where a condition decides, the program has saved its result."""
        settings = {key.rpartition("}")[2]: value for key, value in element.items()}
        may_hide = settings.get("display") == "condition" or name_of(element).startswith("hidden-")
        is_hidden = may_hide and ALWAYS.fullmatch(settings.get("is-hidden") or settings.get("condition", ""))
        return bool(is_hidden) or settings.get("display") in NOT_ON_SCREEN or settings.get("visibility") == "collapse"

    def _value_of(self, control_id: str) -> str:
        if control_id not in self._controls:  # a workbook's forms are read sheet by sheet
            self._controls = {attribute(each, "id"): each for each in self._root.iter(f"{FORM}*")}
        control = self._controls.get(control_id)
        if control is None or name_of(control) in ("password", "hidden"):
            return ""
        label, options = attribute(control, "label"), control.iterfind(f"{FORM}option")
        if name_of(control) in ("checkbox", "radio"):
            is_on = attribute(control, "current-state") == "checked" or attribute(control, "current-selected") == "true"
            return checkbox(is_on) + label
        chosen = ", ".join(
            attribute(each, "label") for each in options if attribute(each, "current-selected") == "true"
        )
        return chosen or label or attribute(control, "current-value") or attribute(control, "value") or text_of(control)

    def _chart_titles(self, embedded: Element) -> list[str]:
        chart = self._archive.xml(beside("", f"{attribute(embedded, 'href')}/content.xml"))
        return [text_of(title) for title in chart.iterfind(".//{*}chart//*") if name_of(title).endswith("title")]


def _make_a_text_box(shape: Element, texts: list[str]) -> None:
    box = etree.Element(f"{DRAW}text-box")
    box.extend(shape.findall(f"{TEXT}*"))
    for text in texts:
        etree.SubElement(box, f"{TEXT}p").text = text
    shape.tag = f"{DRAW}frame"
    shape.insert(0, box)


def _choice_in(field: Element) -> str:
    """The value of a check box or a list in a form that is made for Word."""
    values = [(attribute(each, "name"), attribute(each, "value")) for each in field]
    if attribute(field, "type").endswith("FORMCHECKBOX"):
        return checkbox(("Checkbox_Checked", "true") in values)
    entries = (value for name, value in values if name == "Dropdown_ListEntry")
    return {str(n): entry for n, entry in enumerate(entries)}.get(dict(values).get("Dropdown_Selected", ""), "")


def text_of(element: Element) -> str:
    """Of its paragraphs, with a line for each."""
    return "".join(_pieces(element, False)).strip()


def _pieces(element: Element, is_in_a_paragraph: bool) -> Iterator[str]:
    name = name_of(element)
    is_text = name in ("p", "h") or (is_in_a_paragraph and bool(name) and element.tag.startswith(TEXT))
    edge = "\n" if name in ("p", "h", "line-break") else " " if name in ("s", "tab") else ""
    yield edge + (element.text or "") if is_text else ""
    for child in element:
        yield from _pieces(child, is_text)
        yield child.tail or "" if is_text else ""
    yield edge if name in ("p", "h") and is_in_a_paragraph else ""
