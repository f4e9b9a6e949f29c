"""Text with no markup."""

import re

from searchsite.text.analysis.language_detection import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import Block, Document, layout

EMPTY_LINES = re.compile(r"\n{2,}")


def read_plain(text: str, language: str = "") -> Document:
    """A text file lays itself out, with line breaks and indentation."""
    lines = "\n".join(line.rstrip() for line in clean(text, keep_lines=True).splitlines())
    blocks = [Block("text", paragraph.strip("\n")) for paragraph in EMPTY_LINES.split(lines) if paragraph.strip()]
    boxes = layout.serialize([(0, layout.opening("pre")), (len(blocks), layout.CLOSE)], len(blocks))
    document = Document(blocks=blocks, kind="text", layout=boxes)
    document.lang = language_of(document, language)
    return document
