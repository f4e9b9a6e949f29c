"""What Excel's three formats have in common."""

import re
from collections.abc import Iterator

from searchsite.extract.files import checkbox
from searchsite.extract.files.office.archive import Archive, Element, name_of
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
    """The texts of a sheet's text boxes, charts, diagrams and check boxes."""
    for name in archive.related(part, "drawing"):
        remove_hidden_shapes(drawing := archive.xml(name))
        yield text_of(drawing)
        used = {value for element in drawing.iter("{*}chart", "{*}relIds") for value in element.values()}
        for key, (kind, target) in archive.relations(name).items():
            if key in used and kind in ("chart", "diagramData"):
                yield text_of(archive.xml(target))
    for name in archive.related(part, "vmlDrawing"):
        remove_hidden_shapes(drawing := archive.edit(name))  # Excel leaves its <br> open
        yield from map(_control_text, drawing.iterfind(".//{*}ClientData"))


def _control_text(control: Element) -> str:
    kind = control.get("ObjectType")
    boxes = (each for each in control.iterancestors() if name_of(each) == "shape")
    label = " ".join("".join(box.itertext()) for shape in boxes for box in shape.iterfind("{*}textbox/*[1]"))
    if kind in ("Checkbox", "Radio"):
        return checkbox(control.findtext("{*}Checked", "").strip() == "1") + " ".join(label.split())
    return "" if kind == "Note" else " ".join(label.split())
