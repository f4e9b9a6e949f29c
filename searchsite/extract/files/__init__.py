"""Documents that are no web pages. Each but plain text is converted to HTML, and that is read as a page's would be."""

import re
from datetime import datetime
from typing import NamedTuple

from searchsite.extract import UnreadableError, formats
from searchsite.extract.encoding import decode_text
from searchsite.extract.files.converted import Converted, check_length
from searchsite.extract.files.titles import title_of
from searchsite.extract.formats import Format
from searchsite.extract.html.page import read_html
from searchsite.reasons import Reason
from searchsite.text.analysis.dates import parse_date
from searchsite.text.analysis.languages import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_TITLE_LENGTH, Block, Document, layout

EXPANSION = 8  # files are dense or compressed, so each gets the budget of a page this many times its size
EMPTY_LINES = re.compile(r"\n{2,}")


class File(NamedTuple):
    body: bytes
    url: str
    name: str = ""
    content_type: str = ""
    language: str = ""  # from the headers, as is the next
    last_modified: str = ""


def read_file(file: File, read_as: Format, now: datetime) -> tuple[Format, Document | None]:
    """Its format and its document. For an office file `read_as` is only a guess, and may turn out to be OTHER."""
    if read_as == formats.TEXT:
        return read_as, read_plain(_text(file), file.language)
    read_as, converted = _convert(file, read_as)
    if converted is None:
        return read_as, None
    document = read_html(f"<main>{converted.html}</main>", file.url, now, converted.language or file.language).document
    check_length(sum(len(block.text) for block in document.blocks))
    document.kind, document.canonical = read_as.kind, ""
    document.title = title_of(document, converted, file.name)[:MAX_TITLE_LENGTH]
    document.author = clean(converted.author)[:MAX_TITLE_LENGTH]
    dates = (parse_date(text, now) for text in (converted.created, converted.modified, file.last_modified) if text)
    document.published = next(filter(None, dates), None)
    if read_as == formats.PDF and not document.blocks and not document.title:
        raise UnreadableError("it has no text: its pages may be scanned pictures", Reason.NO_TEXT)
    return read_as, document


def _convert(file: File, read_as: Format) -> tuple[Format, Converted | None]:
    """Each library is imported when its first file comes, since most crawls never need it."""
    if read_as == formats.PDF:
        from searchsite.extract.files import pdf

        return read_as, pdf.convert(file.body)
    if read_as == formats.MARKDOWN:
        from searchsite.extract.files import markdown

        return read_as, markdown.convert(_text(file))
    from searchsite.extract.files import office

    return (read_as, office.convert_csv(_text(file))) if read_as == formats.CSV else office.convert(file.body, read_as)


def _text(file: File) -> str:
    text = decode_text(file.body, file.content_type, file.url)
    check_length(len(text))
    return text


def read_plain(text: str, language: str = "") -> Document:
    """A text file lays itself out, with line breaks and indentation."""
    lines = "\n".join(line.rstrip() for line in clean(text, keep_lines=True).splitlines())
    blocks = [Block("text", paragraph.strip("\n")) for paragraph in EMPTY_LINES.split(lines) if paragraph.strip()]
    boxes = layout.serialize([(0, layout.opening("pre")), (len(blocks), layout.CLOSE)], len(blocks))
    document = Document(blocks=blocks, kind="text", layout=boxes)
    document.lang = language_of(document, language)
    return document
