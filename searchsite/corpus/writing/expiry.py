"""A page leaves the index at the time that its unavailable_after names."""

from datetime import datetime

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Page
from searchsite.corpus.states import VISIBLE_LINKS, LinkKind, State
from searchsite.corpus.writing import links
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Edges, Outcome
from searchsite.reasons import Reason
from searchsite.text.documents import Document


def conclude(outcome: Outcome, moment: datetime) -> None:
    outcome.conclude(State.SKIPPED, Reason.EXPIRED, f"it is marked unavailable after {moment:%Y-%m-%d %H:%M} UTC")
    outcome.deliberate = True


def remove_expired() -> None:
    """With nothing to remove, this is one indexed query and takes no lock."""
    expired = Page.objects.filter(unavailable_after__lte=timezone.now())
    for batch in bulk.batches(list(expired.values_list("url_id", flat=True)), 200):
        with writing():
            edges, outcomes = links.edges_of(batch), []
            pages = expired.filter(url__among=batch).values_list(
                "url_id", "url__address", "url__title", "unavailable_after"
            )
            for url_id, address, title, moment in pages:
                assert moment is not None
                outcomes.append(outcome := _with_links(address, title, edges.get(url_id, {})))
                conclude(outcome, moment)
            ingest(outcomes)


def _with_links(address: str, title: str, edges: Edges) -> Outcome:
    """The pages that it links to stay in the site."""
    document = Document(title, links={url: found for url, (kind, found) in edges.items() if kind in VISIBLE_LINKS})
    document.nofollow = {url for url, (kind, _) in edges.items() if kind == LinkKind.NOFOLLOW}
    related = {url: kind for url, (kind, _) in edges.items() if kind not in VISIBLE_LINKS}
    return Outcome(address, State.SKIPPED, status=200, document=document, related=related)
