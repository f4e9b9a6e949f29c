"""What is kept of a page: enough never to need its HTML again."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
NAMING = HEADINGS | {"term"}
BLOCK_KINDS = NAMING | {"text", "item", "code", "cell", "alt"}
KINDS = ("html", "text", "pdf", "news", "document", "sheet", "slides")
MAX_TITLE_LENGTH = 300
MAX_LINK_TEXT_LENGTH = 120
MAX_LINKS = 20_000


class Block(NamedTuple):
    kind: str
    text: str
    anchor: str = ""  # the id that a link can jump to
    main: bool = True  # False in menus, footers and cookie boxes


class Mention(NamedTuple):
    """One link from a page to a URL."""

    fragment: str = ""
    text: str = ""
    block: int = -1  # where it stands, in the page's blocks


@dataclass
class Document:
    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    description: str = ""
    keywords: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    lang: str = ""
    kind: str = "html"  # one of KINDS
    author: str = ""
    published: datetime | None = None
    canonical: str = ""
    images: dict[str, str] = field(default_factory=dict)  # URL: alt text
    # A link to the page itself is kept only if its fragment is missing, for the link check.
    links: dict[str, list[Mention]] = field(default_factory=dict)
    nofollow: set[str] = field(default_factory=set)
    max_snippet: int | None = None  # characters, if the page sets a limit; 0 for nosnippet
    noarchive: bool = False  # its stored copy may not be shown

    def visible_texts(self) -> list[str]:
        return [self.title, *[text for kind, text, _, _ in self.blocks if kind != "alt"]]

    def main_text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.main)

    def first_heading(self) -> str:
        return next((block.text for block in self.blocks if block.main and block.kind in HEADINGS), "")

    def children(self, own_url: str) -> int:
        return len(self.links) - (own_url in self.links)


def paragraphs_of(text: str) -> list[str]:
    """Plain text, split at its empty lines."""
    lines = "\n".join(line.strip() for line in text.splitlines())
    return [paragraph for paragraph in lines.split("\n\n") if paragraph.strip()]
