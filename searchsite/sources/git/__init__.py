"""A branch's committed files."""

import codecs
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from searchsite.corpus.models import Site
from searchsite.extract import formats
from searchsite.sources import Content, Item, Source, SourceError
from searchsite.sources.documents import format_of
from searchsite.sources.folders import LEFT_OUT
from searchsite.sources.forges.client import Client, NotFoundError
from searchsite.sources.git.mirror import Blob, Mirror
from searchsite.text.urls.keys import quoted

LONGEST_CODE = 500_000  # bytes: a longer text was made by a program
GENERATED = re.compile(r"(?:^|/)(?:node_modules|vendor)/|[.-](?:min\.\w+|lock\.\w+|map|sum|svg)$")
BARE_DOCUMENT = re.compile(r"(?i)(?:^|/)(?:readme|changelog|changes|news|install|contributing|faq)$|\.(?:adoc|org)$")
FILE_ROUTES = {"github": "blob", "gitlab": "-/blob", "bitbucket": "src", "codeberg": "src/branch"}  # by a host's start


def files_of(mirror: Mirror, *, with_code: bool) -> Iterator[Item]:
    """A repository's pictures are mostly icons and screenshots, so they get no OCR."""
    for blob in mirror.blobs():
        item = Item(blob.path, blob.id, size=blob.size, handle=(mirror, blob))
        if LEFT_OUT.search(blob.path) or GENERATED.search(blob.path) or format_of(item) == formats.IMAGE:
            continue
        if format_of(item) != formats.OTHER:
            yield item
        elif BARE_DOCUMENT.search(blob.path) or (with_code and blob.size <= LONGEST_CODE):
            yield item._replace(media_type="text/plain")


def content_of(item: Item) -> Content:
    mirror: Mirror = item.handle[0]
    blob: Blob = item.handle[1]
    content = Content(body := mirror.content(blob))
    if commit := mirror.last_commit(blob.path):
        content.author, content.published = commit
    if item.media_type and not BARE_DOCUMENT.search(blob.path):
        is_binary = b"\0" in body and not body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        content.body, content.kind, content.title = (b"", "", "") if is_binary else (body, "code", blob.path)
    return content


class Repository(Source):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._mirror = Mirror(self.cache, site.seed.removeprefix("git+"), self.credentials)

    def items(self) -> Iterator[Item]:
        if not (branch := self._mirror.fetch(self.site.branch)):
            raise SourceError(f"it has no branch {self.site.branch}" if self.site.branch else "it has no commit yet")
        start = "" if self.site.link else self._files_on_its_forge(branch)
        for item in files_of(self._mirror, with_code=True):
            yield item._replace(url=start and start + quoted(item.key))

    def _files_on_its_forge(self, branch: str) -> str:
        """Empty for a server of no known make."""
        seed = urlsplit(self.site.seed.removeprefix("git+").removesuffix(".git"))
        is_web = seed.scheme in ("http", "https")
        origin = f"{seed.scheme}://{seed.netloc}" if is_web else f"https://{seed.hostname}"
        route = FILE_ROUTES.get(f"{seed.hostname}".partition(".")[0], "")
        if not route and is_web:
            try:
                client = Client(f"{origin}{seed.path.rsplit('/', 2)[0]}/api/v1", self.credentials)
                route = "src/branch" if "version" in client.get("/version") else ""
            except (NotFoundError, PermissionError):
                return ""
        return route and f"{origin}{seed.path}/{route}/{quoted(branch)}/"

    def read(self, item: Item) -> Content:
        return content_of(item)

    def original(self, key: str) -> bytes:
        if (
            not (self.cache / "HEAD").exists() or not self._mirror.has_a_commit()
        ):  # another machine has done the reading
            self._mirror.fetch(self.site.branch)
        return self._mirror.file(key)

    def close(self) -> None:
        self._mirror.close()
