"""What a reader sees of a .pptx file."""

from collections.abc import Iterator

from searchsite.extract.files.office.anydoc_html import Visible, by_title
from searchsite.extract.files.office.archive import TRUE, Archive, Element, attribute, remove
from searchsite.extract.files.office.drawingml import remove_hidden_shapes, text_of


def visible(archive: Archive) -> Visible:
    """A hidden slide stays as an empty one, since links count it."""
    main = archive.main_part()
    relations = archive.relations(main)
    margins: list[str] = []
    titles: list[tuple[str, str]] = []
    templates: dict[str, None] = {}
    for number, entry in enumerate(archive.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        if not (relation := relations.get(attribute(entry, "id"))):
            continue
        slide, notes = archive.edit(relation.target), archive.related(relation.target, "notesSlide")
        for page in (slide, *map(archive.edit, notes)):
            if slide.get("show", "1") not in TRUE:
                remove(page.iterfind("{*}cSld/{*}spTree/*"))
            remove_hidden_shapes(page)
            margins += _placeholders(page, "hdr", "ftr", "dt")
        titles += ((title, str(number)) for title in _placeholders(slide, "title", "ctrTitle"))
        if slide.get("show", "1") in TRUE:
            margins += (text_of(archive.xml(part)) for part in archive.related(relation.target, "comments"))
            templates |= dict.fromkeys(_templates_behind(archive, relation.target, slide))
    for template in map(archive.xml, templates):
        remove_hidden_shapes(template)
        margins += _placeholders(template, None)
    return Visible(archive.saved(), margins, by_title(titles))


def _placeholders(page: Element, *roles: str | None) -> Iterator[str]:
    """The texts of the shapes with these roles. None stands for those that are no placeholders."""
    for shape in page.iter("{*}sp"):
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        if (None if placeholder is None else placeholder.get("type", "body")) in roles:
            yield text_of(shape)


def _templates_behind(archive: Archive, part: str, slide: Element) -> Iterator[str]:
    """The layout and the master whose own shapes show on the slide."""
    for layout in archive.related(part, "slideLayout") if slide.get("showMasterSp", "1") in TRUE else ():
        yield layout
        if archive.xml(layout).get("showMasterSp", "1") in TRUE:
            yield from archive.related(layout, "slideMaster")
