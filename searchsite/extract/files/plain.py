"""Text with no markup."""

import re

from searchsite.text.analysis.language_detection import language_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_TITLE_LENGTH, Block, Document, layout, paragraphs_of

EMPTY_LINES = re.compile(r"\n{2,}")


def read_plain(pages: list[str], kind: str, title: str = "", language: str = "") -> Document:
    """Plain text, or the pages of a PDF, to each of which a browser jumps by #page=N."""
    document = Document(clean(title)[:MAX_TITLE_LENGTH], kind=kind)
    if kind == "pdf":
        document.blocks = [
            Block("text", text, f"page={number}" if place == 0 and number > 1 else "")
            for number, page in enumerate(pages, 1)
            for place, paragraph in enumerate(paragraphs_of(page))
            if (text := clean(paragraph))
        ]
    else:
        document.blocks = [Block("text", text) for page in pages for text in _paragraphs_with_lines(page)]
        count = len(document.blocks)
        document.layout = layout.serialize([(0, layout.opening("pre")), (count, layout.CLOSE)], count)
    document.lang = language_of(document, language)
    return document


def _paragraphs_with_lines(text: str) -> list[str]:
    """A text file lays itself out, with line breaks and indentation."""
    lines = "\n".join(line.rstrip() for line in clean(text, keep_lines=True).splitlines())
    return [paragraph.strip("\n") for paragraph in EMPTY_LINES.split(lines) if paragraph.strip()]
