"""What a source of documents must do. docs/guides/add-sources.md has a whole example."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from searchsite.corpus.access.acls import Acl
from searchsite.corpus.frontier.plans import credentials_of
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.credentials import with_secrets
from searchsite.errors import OrbweaveError

__all__ = ["Acl", "Content", "Item", "Source", "SourceError", "Unlisted"]


class Item(NamedTuple):
    """A document, as far as a listing tells."""

    key: str  # a path, which stays the same while the document changes
    version: str  # any text that changes when the document does
    url: str = ""  # where people open it; by default the site's `link` and the key
    readers: Collection[str] | Acl | None = None  # user:NAME and group:NAME; None leaves it to the site
    media_type: str = ""  # by default the key's ending tells
    size: int = 0
    handle: Any = None  # for the source's own `read`


@dataclass
class Content:
    """What is given here wins over what the body says of itself."""

    body: bytes | str
    title: str = ""
    author: str = ""
    published: datetime | None = None
    modified: datetime | None = None  # stands in for a date that the body lacks
    lang: str = ""
    kind: str = ""
    version: str = ""
    tags: Sequence[str] = ()
    fields: Mapping[str, Sequence[str] | str] = field(default_factory=dict)


class Unlisted(NamedTuple):
    """The documents whose keys start so could not be listed, and so they stay."""

    prefix: str
    error: Exception  # with a PermissionError, they are hidden until they can be read again


class SourceError(OrbweaveError):
    """The source is away or refuses. Nothing is deleted, and the pass is tried again."""

    def __init__(self, problem: str, retry_at: datetime | None = None) -> None:
        super().__init__(problem)
        self.retry_at = retry_at


class Source(ABC):
    """One object serves one pass. Any exception from `items` is an outage; one from `read` fails that document."""

    def __init__(self, site: Site) -> None:
        self.site, self.credentials, self.cache = site, with_secrets(credentials_of(site)), registry.cache_of(site)

    @abstractmethod
    def items(self) -> Iterable[Item | Unlisted | Acl]:
        """Every document, cheaply. What is missing from a whole listing is deleted. An Acl holds from then on."""

    @abstractmethod
    def read(self, item: Item) -> Content:
        """Called for new and changed items alone, each right after it was listed."""

    def original(self, key: str) -> bytes | None:
        """The file, for a source whose documents Orbweave can hand out."""
        return None

    def close(self) -> None:  # noqa: B027 (few have anything to close)
        pass
