"""What is kept of a page: enough never to need its HTML again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from searchsite.text.documents.layout import narrowed

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
NAMING = HEADINGS | {"term"}
BLOCK_KINDS = NAMING | {"text", "item", "code", "cell", "alt", "caption"}  # a caption names a box, not a section
KINDS = ("html", "text", "pdf", "news", "document", "sheet", "slides", "image", "code", "wiki", "ticket", "pull")
MAX_TITLE_LENGTH = 300
MAX_LINK_TEXT_LENGTH = 120
MAX_LINKS = 20_000
MAX_TRANSLATIONS = 100
RELATED, FEED = "related", "feed"  # kinds of link that are not in the text; reader processes import no Django
BUTTON = -2  # in place of a mention's block: the link's markup shows that it sends a form or asks "Are you sure?"


class Block(NamedTuple):
    kind: str
    text: str  # a heading or a term has one line; other kinds may have several
    anchor: str = ""  # the id that a link can jump to
    main: bool = True  # False in menus, footers and cookie boxes


class Mention(NamedTuple):
    """One link from a page to a URL."""

    fragment: str = ""
    text: str = ""
    block: int = -1  # where it stands, in the page's blocks


# As `_make`, without its call in Python: a long page has thousands of each.
as_block: Callable[[Iterable[object]], Block] = partial(tuple.__new__, Block)
as_mention: Callable[[Iterable[object]], Mention] = partial(tuple.__new__, Mention)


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
    tags: list[str] = field(default_factory=list)
    version: str = ""  # of the product that it describes
    fields: dict[str, list[str]] = field(default_factory=dict)  # custom ones, such as a ticket's status
    canonical: str = ""
    translations: list[str] = field(default_factory=list)  # the URLs that it names with hreflang
    images: dict[str, str] = field(default_factory=dict)  # URL: alt text
    # A link to the page itself is kept only if its fragment is missing, for the link check.
    links: dict[str, list[Mention]] = field(default_factory=dict)
    nofollow: set[str] = field(default_factory=set)
    max_snippet: int | None = None  # characters, if the page sets a limit; 0 for nosnippet
    noarchive: bool = False  # its stored copy may not be shown
    unavailable_after: datetime | None = None
    layout: str = ""  # the tables, lists and boxes around the blocks: see text/documents/layout
    quotable: dict[str, str] = field(default_factory=dict)  # a block's text: what data-nosnippet leaves of it
    repeated: list[int] = field(default_factory=list)  # blocks that are not main only because the site repeats them

    def __getstate__(self) -> dict[str, Any]:
        """Every page is pickled by a reader process, and plain tuples take a fifth of the time of named ones."""
        links = {url: list(map(tuple, mentions)) for url, mentions in self.links.items()}
        return vars(self) | {"blocks": list(zip(*self.blocks, strict=True)), "links": links}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.blocks = list(map(as_block, zip(*state["blocks"], strict=True)))
        self.links = {url: list(map(as_mention, mentions)) for url, mentions in state["links"].items()}

    def keeping(self, is_wanted: Callable[[Block], bool]) -> "Document":
        """A copy with some of the blocks, still in their tables and lists."""
        kept = [index for index, block in enumerate(self.blocks) if is_wanted(block)]
        blocks = [self.blocks[index] for index in kept]
        return replace(self, blocks=blocks, layout=narrowed(self.layout, kept), repeated=[])

    def for_snippets(self) -> "Document":
        """The page without the text that it marks data-nosnippet."""
        if not self.quotable:
            return self
        blocks = [block._replace(text=self.quotable.get(block.text, block.text)) for block in self.blocks]
        return replace(self, blocks=blocks).keeping(lambda block: bool(block.text))

    def visible_texts(self) -> list[str]:
        return [self.title, *[block.text for block in self.blocks if block.kind != "alt"]]

    def main_text(self) -> str:
        return "\n".join([block.text for block in self.blocks if block.main])

    def first_heading(self) -> str:
        return next((block.text for block in self.blocks if block.main and block.kind in HEADINGS), "")

    def children(self, own_url: str) -> int:
        return len(self.links) - (own_url in self.links)
