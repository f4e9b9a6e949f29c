"""The shapes and the text that Word, Excel and PowerPoint write alike."""

from collections.abc import Iterator

from searchsite.extract.files.office.archive import TRUE, Element, name_of, remove


def remove_hidden_shapes(root: Element) -> None:
    """In VML, the older kind of drawing, a shape is hidden by its style."""
    hidden = [each for each in root.iter("{*}cNvPr", "{*}docPr") if each.get("hidden") in TRUE]
    remove(map(_shape_of, hidden))
    styled = root.iterfind(".//{urn:schemas-microsoft-com:vml}*[@style]")
    remove(shape for shape in styled if "visibility:hidden" in shape.get("style").replace(" ", ""))


def _shape_of(properties: Element) -> Element:
    parent = properties.getparent()
    if name_of(parent).startswith("nv"):
        return parent.getparent()
    around = parent.getparent().getparent()  # Word writes a drawing twice, the second time for older programs
    return around.getparent() if around is not None and name_of(around) == "Choice" else parent


def text_of(element: Element) -> str:
    """With a line for each paragraph or comment."""
    return "".join(_pieces(element)).strip()


def _pieces(element: Element) -> Iterator[str]:
    name = name_of(element)
    if name in ("t", "text"):
        yield element.text or ""
    elif name in ("br", "cr", "tab", "ptab"):
        yield " "
    if name not in ("Fallback", "rPh", "fld"):  # a copy, a reading aid, and a slide's number or today's date
        edge = "\n" if name in ("p", "cm") else ""
        yield edge
        for child in element:
            yield from _pieces(child)
        yield edge
