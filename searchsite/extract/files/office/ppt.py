"""What a reader sees of a .ppt file. The records are those of Microsoft's [MS-PPT]."""

from collections.abc import Iterator

from searchsite.extract.files.office.anydoc_html import Visible
from searchsite.extract.files.office.ole import SHAPE, Record, hidden_shapes, number, records, stream, with_stream

STREAM = "PowerPoint Document"
USER_EDIT, LIST_OF_PAGES, PAGE_ENTRY, SLIDE_ATOM, NOTES_ATOM, SHOW_INFO = 0x0FF5, 0x0FF0, 0x03F3, 0x03EF, 0x03F1, 0x03F9
TEXT_HEADER, OUTLINE_REFERENCE, WIDE_TEXT, NARROW_TEXT, STRING = 0x0F9F, 0x0F9E, 0x0FA0, 0x0FA8, 0x0FBA
PLACEHOLDER, FOOTERS, FOOTERS_ATOM, TAG_DATA, COMMENT, CLIENT_DATA = 0x0BC3, 0x0FD9, 0x0FDA, 0x138B, 0x2EE0, 0xF011
NEWER_PLACEHOLDER = 0x0420  # PowerPoint 2007 and later mark headers and footers with it
SLIDES, MASTERS, NOTES = range(3)
DATE_NUMBER_FOOTER_AND_HEADER = range(7, 11)
SWITCHES = {0: 0x04, 1: 0x10, 2: 0x20}  # of the fixed date, the header and the footer
ENCRYPTED = 0xF3D1C4DF

Page = tuple[Record, list[list[Record]]]  # a slide, master or notes page, and the texts that the outline holds for it


def visible(body: bytes) -> Visible:
    """Text that is no main text gets a record type that means nothing."""
    source, user = stream(body, STREAM), stream(body, "Current User")
    if number(user, 12) == ENCRYPTED:
        return Visible(body)
    document, objects = _latest_objects(source, number(user, 16))
    slides, masters, notes = (_pages(document, objects, kind) for kind in (SLIDES, MASTERS, NOTES))
    hidden = {key for key, (slide, _) in slides.items() if any(info.data[10] & 4 for info in slide.children(SHOW_INFO))}
    pages = [(page, key in hidden) for key, page in slides.items()]
    pages += ((page, number(_atom(page[0], NOTES_ATOM), 0) in hidden) for page in notes.values())
    skipped: list[Record] = []
    margins: list[str] = []
    for (page, outline), is_hidden in pages:
        if is_hidden:
            skipped += [*page.find(WIDE_TEXT, NARROW_TEXT), *(text for texts in outline for text in texts)]
            continue
        unseen = {shape.start for shape in hidden_shapes(page)}
        for shape in page.find(SHAPE):
            if shape.start in unseen or _role_of(shape) in DATE_NUMBER_FOOTER_AND_HEADER:
                skipped += (texts := _texts_of(shape, outline))
                margins += () if shape.start in unseen else map(_decoded, texts)
    for slide, _ in (page for key, page in slides.items() if key not in hidden):
        margins += (*_footers(slide, document), *_comments(slide), *_from_master(slide, masters))
    edited = bytearray(source)
    for text in skipped:
        edited[text.start - 6 : text.start - 4] = b"\0\0"
    margins = [text for text in margins if text.strip() != "*"]  # it stands for a field
    return Visible(with_stream(body, STREAM, bytes(edited)) if skipped else body, margins)


def _latest_objects(source: bytes, edit_at: int) -> tuple[Record, dict[int, Record]]:
    """The document and all objects by id. A quick save appends what has changed, and leaves the old text."""
    objects: dict[int, Record] = {}
    document_id = number(source, edit_at + 24)
    while (edit := _record_at(source, edit_at)).kind == USER_EDIT:
        entries, at = _record_at(source, number(edit.data, 12)).data, 0
        while at < len(entries):
            count, first = divmod(number(entries, at), 2**20)
            for place in range(count):
                objects.setdefault(first + place, _record_at(source, number(entries, at + 4 + 4 * place)))
            at += 4 + 4 * count
        if not 0 < number(edit.data, 8) < edit_at:
            break
        edit_at = number(edit.data, 8)
    return objects[document_id], objects


def _record_at(source: bytes, at: int) -> Record:
    return next(records(source, at, len(source)), Record(source, 0, 0, False, 0, 0))


def _atom(container: Record, kind: int) -> bytes:
    return next((atom.data for atom in container.children(kind)), b"")


def _pages(document: Record, objects: dict[int, Record], kind: int) -> dict[int, Page]:
    pages: dict[int, Page] = {}
    outline: list[list[Record]] = []
    for entry in (
        each for found in document.children(LIST_OF_PAGES) if found.instance == kind for each in found.children()
    ):
        if entry.kind == PAGE_ENTRY:
            page = objects.get(number(entry.data, 0), entry._replace(end=entry.start))  # it may have only its outline
            pages[number(entry.data, 12) or -entry.start] = page, (outline := [])
        elif entry.kind == TEXT_HEADER:
            outline.append([])
        elif entry.kind in (WIDE_TEXT, NARROW_TEXT):
            outline[-1].append(entry)
    return pages


def _role_of(shape: Record) -> int | None:
    """None for a shape that is no placeholder."""
    atoms = (atom for data in shape.children(CLIENT_DATA) for atom in data.children(PLACEHOLDER, NEWER_PLACEHOLDER))
    return next((atom.data[4 if atom.kind == PLACEHOLDER else 0] for atom in atoms), None)


def _texts_of(shape: Record, outline: list[list[Record]]) -> list[Record]:
    places = (number(reference.data, 0) for reference in shape.find(OUTLINE_REFERENCE))
    return [
        *shape.find(WIDE_TEXT, NARROW_TEXT),
        *(text for n in places for texts in outline[n : n + 1] for text in texts),
    ]


def _decoded(text: Record) -> str:
    return text.data.decode("latin-1" if text.kind == NARROW_TEXT else "utf-16-le", "replace")


def _footers(slide: Record, document: Record) -> Iterator[str]:
    """A slide's own settings, or else those for all."""
    for settings in list(slide.children(FOOTERS)) or document.children(FOOTERS):
        switches = number(_atom(settings, FOOTERS_ATOM), 2, 2)
        yield from (_decoded(text) for text in settings.children(STRING) if switches & SWITCHES.get(text.instance, 0))


def _comments(slide: Record) -> Iterator[str]:
    """The other strings of a comment are its author's name and initials."""
    comments = (comment for tag in slide.find(TAG_DATA) for comment in tag.children(COMMENT))
    return (_decoded(text) for comment in comments for text in comment.children(STRING) if text.instance == 1)


def _from_master(slide: Record, masters: dict[int, Page]) -> Iterator[str]:
    settings = _atom(slide, SLIDE_ATOM)
    if number(settings, 20, 2) & 1 and (found := masters.get(number(settings, 12))):
        unseen = {shape.start for shape in hidden_shapes(found[0])}
        for shape in found[0].find(SHAPE):
            if shape.start not in unseen and _role_of(shape) is None:
                yield from map(_decoded, _texts_of(shape, []))
