"""Brings what is derived from the stored pages up to date: link text, sites' boilerplate, word lists and the index."""

from searchsite.corpus.db.locking import writing
from searchsite.corpus.wordlists.reranking import rank_anew
from searchsite.corpus.writing import boilerplate, changes, expiry, writer
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.search.backends.interface import IndexUnavailableError
from searchsite.search.indexing import indexer
from searchsite.search.signals import index_caught_up
from searchsite.search.vectors.availability import update_shared_index
from searchsite.search.wordlists import refill


def refresh_all() -> None:
    """Every job that writes pages ends with this."""
    expiry.remove_expired()
    writer.finish_writing()
    boilerplate.mark_boilerplate()
    BacklogWorker().catch_up()
    with indexer.postponed_if_unavailable():
        refill.refill()
        indexer.catch_up()
        changes.prune()
        index_caught_up.send(sender=None)


def rebuild_all() -> None:
    """The word lists, and every machine's index."""
    rank_anew()
    with writing():
        changes.restart()
    try:
        indexer.catch_up()
    except IndexUnavailableError:
        indexer.rebuild()
    refill.refill()
    update_shared_index()
