"""Released names that have no twin any more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from searchsite.search.backends import backend
from searchsite.search.backends.embedded import storage
from searchsite.search.backends.embedded.reader import EmbeddedReader
from searchsite.search.backends.interface import Reader
from searchsite.search.backends.queries import Term, WordCount
from searchsite.search.indexing.terms import CutText
from searchsite.search.query.matching import Match
from searchsite.search.ranking import evidence


class Context(NamedTuple):
    kind: str = "text"
    main: bool = True
    in_content: bool = False
    shown: bool = True


class Held(NamedTuple):
    role: str
    via: str
    depth: int
    parent_id: int | None
    redirects: int
    refusal: str
    trap: int | None
    queued: bool
    priority: int
    listed_by: int | None
    listed_at: datetime | None
    orphaned: bool
    pass_number: int | None
    id: int


@dataclass
class Surroundings:
    link_texts: list[str] = field(default_factory=list)
    linking_pages: int = 0
    copies: list[str] = field(default_factory=list)
    copies_text: list[str] = field(default_factory=list)
    depth: int = 0


class Terms(NamedTuple):
    words: str = ""
    folded: str = ""
    stems: str = ""
    identifiers: str = ""


def terms_in(texts: Iterable[str], language: str) -> Terms:
    cut = CutText(texts, language)
    return Terms(" ".join(filter(None, cut.words())), cut.folded(), cut.stems(), cut.identifiers())


def current() -> Reader:
    return backend().reader() if backend().position() is not None else EmbeddedReader(None)


def term(field: str, text: str | int) -> Term:
    return Term(field, text)


def counting_query(word: str, reader: Reader) -> WordCount:
    return WordCount(word)


def condemn(folder: Path) -> None:
    if (pointer := storage.read_pointer()) and pointer.folder == folder:
        (storage.root() / "current.json").unlink(missing_ok=True)


def gather(match: Match, reader: EmbeddedReader, addresses: Sequence[Any]) -> evidence.Evidence:
    return evidence.gather(match, reader, reader.numbers("id", addresses))
