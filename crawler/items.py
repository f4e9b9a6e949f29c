"""Spiders yield one item for each URL that they were given: a Visit, with its outcome and its leads."""

from searchsite.corpus.frontier.protocol import Visit

__all__ = ["Visit"]
