"""Pages put straight into the active installation, through the real extractor and write path, with no crawl."""

from django.utils import timezone

from searchsite.corpus.db.locking import writing
from searchsite.corpus.states import State
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.extract.html.page import read_html
from searchsite.search.refresh import refresh_all

ORIGIN = "https://example.org"


def outcome_of(path, html):
    """`html` is None for a page that has gone. A path may also be a whole URL."""
    url = path if "://" in path else ORIGIN + path
    if html is None:
        return Outcome(url, State.GONE, "it answered 404 Not Found", 404)
    return Outcome(url, State.INDEXED, status=200, document=read_html(html, url, timezone.now()).document)


def store(pages, writer=None, refresh=True):
    with writing():
        ingest([outcome_of(path, html) for path, html in pages.items()], writer)
    if refresh:
        refresh_all()
