from searchsite.text.documents import MAX_TITLE_LENGTH, Block, Document, paragraphs_of
from searchsite.text.language_detection import language_of
from searchsite.text.tokens import clean


def read_plain(pages: list[str], kind: str, title: str = "", language: str = "") -> Document:
    """Plain text, or the pages of a PDF, to each of which a browser jumps by #page=N."""
    blocks = [
        Block("text", text, f"page={number}" if kind == "pdf" and place == 0 and number > 1 else "")
        for number, page in enumerate(pages, 1)
        for place, paragraph in enumerate(paragraphs_of(page))
        if (text := clean(paragraph))
    ]
    document = Document(clean(title)[:MAX_TITLE_LENGTH], blocks, kind=kind)
    document.lang = language_of(document, language)
    return document
