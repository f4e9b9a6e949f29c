"""A file's title. The one in its properties is often what a program or a template left there."""

import re
from pathlib import PurePosixPath

from searchsite.extract import formats
from searchsite.extract.files.converted import Converted
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import HEADINGS, Block, Document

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


def title_of(document: Document, converted: Converted, file_name: str) -> str:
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
