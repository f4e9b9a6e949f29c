"""Confirming a mass removal that was held back."""

from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Site
from searchsite.crawls import reports
from searchsite.search import refresh
from searchsite.text.wording import counted


def confirm(site: Site) -> str:
    """Returns what was done, as a sentence."""
    if not removals.awaiting_confirmation(site):
        return f"Nothing is held back for {site.seed}."
    pages = removals.confirm(site)
    refresh.refresh_all()
    reports.take_snapshot(final=True)
    return f"Removed or replaced {counted(pages, 'page')} of {site.seed}."
