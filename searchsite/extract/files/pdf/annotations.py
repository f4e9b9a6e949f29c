"""What lies on top of a page: links, the values of a form, and comments."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

from searchsite.extract.files.pdf.bulk import Array
from searchsite.extract.files.pdf.drawing import overlaps
from searchsite.extract.files.pdf.visibility import rendered

NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
ICONS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FILEATTACHMENT)
CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


class Link(NamedTuple):
    href: str
    text: str


class Annotation(NamedTuple):
    box: Array
    value: str = ""  # of a form's field
    comment: str = ""
    may_cover: bool = True


def annotations_of(page: Any) -> Iterator[Annotation]:
    """Those that are shown."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        handle, rectangle = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetSubtype(handle)
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and raw.FPDFAnnot_GetRect(handle, rectangle):
            box = np.sort([[rectangle.left, rectangle.bottom], [rectangle.right, rectangle.top]], axis=0).flatten()
            if _is_shown(page, handle, box):
                if kind == raw.FPDF_ANNOT_WIDGET:
                    yield Annotation(box, value=_value(page.formenv, handle) if all(box[2:] > box[:2]) else "")
                else:
                    comment = _string(raw.FPDFAnnot_GetStringValue, handle, b"Contents")
                    yield Annotation(box, comment=comment, may_cover=kind not in ICONS)
        raw.FPDFPage_CloseAnnot(handle)


def links_of(page: Any, text_page: Any) -> Iterator[Link]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (length := raw.FPDFAction_GetURIPath(page.pdf, action, None, 0)):
            href = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetURIPath(page.pdf, action, href, length)
        elif action and (length := raw.FPDFAction_GetFilePath(action, None, 0)):  # a link to another PDF
            href = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetFilePath(action, href, length)
        else:
            continue
        raw.FPDFLink_GetAnnotRect(link, box)
        bottom, top = sorted((box.bottom, box.top))
        text = text_page.get_text_bounded(box.left, bottom, box.right, top)
        yield Link(href.value.decode(errors="replace"), " ".join(text.replace("\x02", "").split()))


def _is_shown(page: Any, handle: Any, box: Array) -> bool:
    flags, page_box = raw.FPDFAnnot_GetFlags(handle), np.array(page.get_bbox())
    if flags & NOT_SHOWN or not overlaps(box[None], page_box[None], by=-1).any():
        return False
    if not raw.FPDFAnnot_HasKey(handle, b"OC"):
        return True
    area = np.clip(box, np.tile(page_box[:2], 2), np.tile(page_box[2:], 2))  # only the renderer knows its layer's state
    shown = rendered(page, area, 0.5)
    raw.FPDFAnnot_SetFlags(handle, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
    is_shown = not np.array_equal(shown, rendered(page, area, 0.5))
    raw.FPDFAnnot_SetFlags(handle, flags)
    return is_shown


def _value(form: Any, handle: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, handle)
    if kind < 0:  # the file does not list the field, as after its pages were merged into another
        flags = ctypes.c_float()
        raw.FPDFAnnot_GetNumberValue(handle, b"Ff", flags)
        is_text = raw.FPDFAnnot_GetValueType(handle, b"V") == raw.FPDF_OBJECT_STRING
        is_shown = is_text and not int(flags.value) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        return _string(raw.FPDFAnnot_GetStringValue, handle, b"V") if is_shown else ""
    if kind in TICKED:
        return "☑" if raw.FPDFAnnot_IsChecked(form, handle) else "☐"
    if kind in CHOICES:  # their value is a code, which the reader does not see
        options = range(raw.FPDFAnnot_GetOptionCount(form, handle))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, handle, n)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, handle, n) for n in chosen)
    elif (
        kind != raw.FPDF_FORMFIELD_TEXTFIELD
        or raw.FPDFAnnot_GetFormFieldFlags(form, handle) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, handle)


def _string(function: Any, *arguments: Any) -> str:
    text = (ctypes.c_ushort * (function(*arguments, None, 0) // 2))()
    function(*arguments, text, ctypes.sizeof(text))
    return " ".join(bytes(text).decode("utf-16-le", "replace").rstrip("\0").split())
