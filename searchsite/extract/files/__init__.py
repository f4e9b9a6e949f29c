"""Documents that are no web pages. All but plain text and sheets are converted to HTML, which is read as a page's."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from searchsite.extract import UnreadableError, formats
from searchsite.extract.encoding import decode_text
from searchsite.extract.formats import Format
from searchsite.extract.html.page import MAX_KEYWORDS, read_html
from searchsite.extract.ocr import Scan
from searchsite.reasons import Reason
from searchsite.text.analysis.dates import parse_date
from searchsite.text.analysis.languages import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.analysis.word_variants import name_parts
from searchsite.text.documents import HEADINGS, MAX_LINKS, MAX_TITLE_LENGTH, Block, Document, Mention, layout
from searchsite.text.urls import resolve

MAX_CHARACTERS = 10_000_000
EXPANSION = 8  # files are dense or compressed, so each gets the budget of a page this many times its size
EMPTY_LINES = re.compile(r"\n{2,}")
LEFT_BY_A_PROGRAM = re.compile(
    r"""^Microsoft\ (?:Office\ )?\w+\ -\ | ^(?:[a-z]:\\|\\\\|/\S+/|\w+://)
    | \.(?:do[ct][xm]?|xl[st][xmb]?|p[op][ts][xm]?|od[tspg]|rtf|pdf|txt|csv|md|html?|tex|dvi|e?ps|indd|qxd|cdr|tmp)$
    | ^[\W\d_]*(?:untitled.{0,15}|no\ title|title|unknown(?:\ title)?|unnamed|anonymous|unspecified|none|default
        |(?:word\ |new\ |scanned\ )?document|(?:work)?book|sheet|slide|(?:powerpoint[ -])?pr[eéä]sentation
        |présentation\ powerpoint|presentaci[oó]n(?:\ de\ powerpoint)?|dokument|documento|folie|diapositiv[ae]|mappe
        |tabelle|classeur|feuille|unbenannt|ohne\ titel|sans\ titre|sin\ título|scan|layout)[\W\d_]*$
    | ^[\W_]*$""",
    re.IGNORECASE | re.VERBOSE,
)
MAX_LINE_LENGTH = 150  # of a first line that may be a title
OPENING_BLOCKS = 5
LONGEST_PARAGRAPH = 100_000  # of a text file: a log has no empty line, and a search reads a block whole


@dataclass
class Converted:
    """A file as HTML, with what it says about itself."""

    html: str = ""
    title: str = ""
    author: str = ""
    created: str = ""
    modified: str = ""
    language: str = ""
    largest_text: str = ""  # on a PDF's first page
    keywords: str = ""  # with commas or semicolons between
    version: str = ""
    margins: Sequence[str] = ()  # headers, footers and comments: they are found, but are no main text
    document: Document | None = None  # in place of `html`; its links are not resolved yet


def checkbox(is_checked: bool) -> str:
    return "☑ " if is_checked else "☐ "


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UnreadableError(f"too large: it has more than {MAX_CHARACTERS:,} characters", Reason.TOO_LARGE)


def damaged() -> UnreadableError:
    return UnreadableError("the file is damaged or incomplete", Reason.DAMAGED)


def locked() -> UnreadableError:
    return UnreadableError("the file is locked with a password", Reason.LOCKED)


class File(NamedTuple):
    body: bytes
    url: str
    name: str = ""
    content_type: str = ""
    language: str = ""  # from the headers, as is the next
    last_modified: str = ""
    scans: Mapping[int, Scan] | None = None  # what OCR found on its pages, once that has been asked


def read_file(file: File, read_as: Format, now: datetime) -> tuple[Format, Document | None]:
    """Its format and its document. For an office file `read_as` is only a guess, and may turn out to be OTHER."""
    if read_as == formats.TEXT:
        return read_as, _with_name(read_plain(_text(file), file.language), file.name)
    read_as, converted = _convert(file, read_as)
    if converted is None:
        return read_as, None
    language = converted.language or file.language
    if document := converted.document:
        document.links, document.lang = _resolved(document.links, file.url), language_of(document, language)
    else:
        document = read_html(f"<main>{converted.html}</main>", file.url, now, language).document
    _add_margins(document, converted.margins)
    check_length(sum(len(block.text) for block in document.blocks))
    document.kind, document.canonical = read_as.kind, ""
    document.title = _title_of(document, converted, file.name)[:MAX_TITLE_LENGTH]
    document.author = clean(converted.author)[:MAX_TITLE_LENGTH]
    dates = (parse_date(text, now) for text in (converted.created, converted.modified, file.last_modified) if text)
    document.published = next(filter(None, dates), None)
    document.version = clean(converted.version)[:MAX_TITLE_LENGTH] or document.version
    keywords = (clean(each)[:MAX_TITLE_LENGTH] for each in re.split("[,;，；、]", converted.keywords))
    document.tags = list(dict.fromkeys(filter(None, keywords)))[:MAX_KEYWORDS] or document.tags
    return read_as, _with_name(document, file.name)


def _with_name(document: Document, name: str) -> Document:
    """Keywords find a file, but are not shown. With its suffix there, "plan.pdf" would find every PDF."""
    name = clean(PurePosixPath(name).stem)[:MAX_TITLE_LENGTH]
    words = " ".join(word for *_, word in name_parts(name))
    document.keywords = list(dict.fromkeys(filter(None, (*document.keywords, *document.tags, name, words))))
    return document


def _add_margins(document: Document, margins: Iterable[str]) -> None:
    """Each line once: most stand on every page."""
    lines = dict.fromkeys(clean(line) for text in margins for line in text.splitlines())
    blocks = [Block("text", line, main=False) for line in lines if any(map(str.isalnum, line))]
    document.blocks += blocks
    document.layout += f" {len(blocks)}" if blocks and document.layout else ""


def _resolved(links: dict[str, list[Mention]], url: str) -> dict[str, list[Mention]]:
    resolved: dict[str, list[Mention]] = {}
    for href, mentions in links.items():
        target, fragment = resolve(url, href)
        if target and target != url:
            resolved.setdefault(target, []).append(mentions[0]._replace(fragment=clean(fragment)[:MAX_TITLE_LENGTH]))
    if len(resolved) > MAX_LINKS:
        raise UnreadableError(f"it links to more than {MAX_LINKS:,} URLs")
    return resolved


def _convert(file: File, read_as: Format) -> tuple[Format, Converted | None]:
    """Each library is imported when its first file comes, since most crawls never need it."""
    if read_as in (formats.PDF, formats.IMAGE):
        from searchsite.extract.files import pdf

        return read_as, (pdf.convert if read_as == formats.PDF else pdf.convert_picture)(file.body, file.scans)
    if read_as == formats.MARKDOWN:
        from searchsite.extract.files import markdown

        return read_as, markdown.convert(_text(file), file.name)
    from searchsite.extract.files import office

    return (read_as, office.convert_csv(_text(file))) if read_as == formats.CSV else office.convert(file.body, read_as)


def _text(file: File) -> str:
    text = decode_text(file.body, file.content_type, file.url)
    check_length(len(text))
    return text


def read_plain(text: str, language: str = "") -> Document:
    """A text file lays itself out, with line breaks and indentation."""
    lines = "\n".join(line.rstrip() for line in clean(text, keep_lines=True).splitlines())
    blocks = [Block("text", paragraph.strip("\n")) for paragraph in _paragraphs(lines) if paragraph.strip()]
    boxes = layout.serialize([(0, layout.opening("pre")), (len(blocks), layout.CLOSE)], len(blocks))
    document = Document(blocks=blocks, kind="text", layout=boxes)
    document.lang = language_of(document, language)
    return document


def _paragraphs(lines: str) -> Iterator[str]:
    for paragraph in EMPTY_LINES.split(lines):
        start = 0
        while (end := paragraph.find("\n", start + LONGEST_PARAGRAPH)) > 0:
            yield paragraph[start : (start := end)]
        yield paragraph[start:]


def _title_of(document: Document, converted: Converted, file_name: str) -> str:
    """The one in a file's properties is often what a program or a template left there."""
    blocks = [block for block in document.blocks if block.main and block.kind != "alt"]
    stem = PurePosixPath(file_name).stem if formats.by_name(file_name) != formats.OTHER else ""
    by_name, first_heading = re.sub(r"[_\s]+", " ", stem), document.first_heading()
    if not blocks:
        candidates = [converted.title]
    elif document.kind == "sheet":  # its headings are the names of its tabs, and its first line those of its columns
        candidates = [converted.title, by_name, first_heading, " ".join(block.text for block in blocks[:3])]
    else:
        declared = "" if converted.title == stem and " " not in stem else converted.title
        candidates = [declared, converted.largest_text, _opening(blocks), first_heading, by_name]
    return next((title for title in map(clean, candidates) if not LEFT_BY_A_PROGRAM.search(title[:500])), "")


def _opening(blocks: list[Block]) -> str:
    """The top heading if it comes early and is the only one of its level, else a first line that is no sentence."""
    headings = [block for block in blocks if block.kind in HEADINGS]
    top = [block for block in headings if block.kind == headings[0].kind]
    if len(top) == 1 and top[0].kind == "h1" and top[0] in blocks[:OPENING_BLOCKS]:
        return top[0].text
    line = blocks[0].text.partition("\n")[0]
    is_a_line = blocks[0].kind == "text" and len(line) <= MAX_LINE_LENGTH and not line.endswith((".", ",", ":", "。"))
    return line if is_a_line else ""
