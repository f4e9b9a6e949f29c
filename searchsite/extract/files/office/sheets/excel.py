"""What Excel's three formats have in common."""

import re
from collections.abc import Iterator

from searchsite.extract.files import checkbox
from searchsite.extract.files.office.archive import Archive
from searchsite.extract.files.office.drawingml import remove_hidden_shapes, text_of
from searchsite.extract.files.office.sheets import Sheet

# A part of the line, a font, a size, a colour, or what is filled in when it is printed.
CODE = re.compile(r'&(?:([LCR])|(&)|"[^"]*"|\d+|K[\da-fA-F]{2}[\da-fA-F+-]{4}|.)')
ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}


def named(name: str) -> Sheet:
    return Sheet(name, "'{}'!A1".format(name.replace("'", "''")))


def header_text(coded: str) -> str:
    return CODE.sub(lambda code: "\n" if code[1] else code[2] or "", coded)


def shapes_on(archive: Archive, part: str) -> Iterator[str]:
    """The texts of a sheet's text boxes, charts, diagrams and form controls."""
    controls = list(_controls(archive, part))
    labels = {label for _, label in controls}
    for name in archive.related(part, "drawing"):
        remove_hidden_shapes(drawing := archive.xml(name))
        yield from (line for line in text_of(drawing).splitlines() if line not in labels)
        used = {value for element in drawing.iter("{*}chart", "{*}relIds") for value in element.values()}
        for key, (kind, target) in archive.relations(name).items():
            if key in used and kind in ("chart", "diagramData"):
                yield text_of(archive.xml(target))
    yield from (mark + label for mark, label in controls)


def _controls(archive: Archive, part: str) -> Iterator[tuple[str, str]]:
    """Each one's state and label. LibreOffice has the states only in parts of their own, in the same order."""
    settings = map(archive.xml, archive.related(part, "ctrlProp"))
    states = [each.get("checked") == "Checked" for each in settings if each.get("objectType") in ("CheckBox", "Radio")]
    for drawing in map(archive.mended, archive.related(part, "vmlDrawing")):  # Excel leaves its <br> open
        boxes = [each for each in drawing.iter("{*}ClientData") if each.get("ObjectType") in ("Checkbox", "Radio")]
        own = [box.findtext("{*}Checked", "").strip() == "1" for box in boxes]
        marks = dict(
            zip(boxes, map(checkbox, states if len(states) == len(own) and not any(own) else own), strict=True)
        )
        remove_hidden_shapes(drawing)
        for shape in drawing.iter("{*}shape"):
            control, label = shape.find(".//{*}ClientData"), shape.find("{*}textbox/*")
            if control is not None and control.get("ObjectType") != "Note":
                yield marks.get(control, ""), "" if label is None else " ".join("".join(label.itertext()).split())
