"""The JSON API. Importing a module adds its routes to `api`."""

from searchsite.web.api.as_you_type import instant
from searchsite.web.api.base import api, refuse, refuse_parameters, refuse_token, unavailable
from searchsite.web.api.crawling import Lookup, Page, Pushed, SiteToken, Stats, lookup, page, push, start_lookup, stats
from searchsite.web.api.pages import read, sources
from searchsite.web.api.searching import (
    Answer,
    Result,
    Similar,
    Suggestions,
    Word,
    WordPage,
    search,
    similar_pages,
    suggest,
    word,
)

__all__ = [
    "Answer", "Lookup", "Page", "Pushed", "Result", "Similar", "SiteToken", "Stats", "Suggestions", "Word", "WordPage",
    "api", "instant", "lookup", "page", "push", "read", "refuse", "refuse_parameters", "refuse_token", "search",
    "similar_pages", "sources", "start_lookup", "stats", "suggest", "unavailable", "word",
]  # fmt: skip
