"""A site's boost multiplies its pages' scores."""

from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Query, among, filtered
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.ranking.hits import Hit


def boosted_candidates(query: Query, limit: int, reader: Reader) -> list[Hit]:
    """The best pages of each boost, one of each group, in the order of their boosted scores."""
    levels = filter_of(reader).by_boost
    searches = (Search(filtered(query, pages), limit, numbers=("group",), collapse=True) for pages in levels.values())
    found = [
        Hit(url_id, boost * score, factors={"boost": boost}, original=group)
        for boost, each in zip(levels, reader.search(*searches), strict=True)
        for group, url_id, score in zip(each.numbers["group"], each.ids, each.scores, strict=True)
    ]
    firsts: dict[int, Hit] = {}
    for candidate in sorted(found, key=lambda each: -each.score):
        firsts.setdefault(candidate.group, candidate)
    return list(firsts.values())


def with_boosts(hits: list[Hit], reader: Reader) -> list[Hit]:
    boosts = filter_of(reader).boosts
    if set(boosts.values()) <= {1}:
        return hits
    [found] = reader.search(Search(among(hit.url_id for hit in hits), len(hits), numbers=("site_id",)))
    by_page = {url_id: boosts[key] for url_id, key in zip(found.ids, found.numbers["site_id"], strict=True)}
    return [hit if (boost := by_page.get(hit.url_id, 1)) == 1 else hit.times("boost", boost) for hit in hits]
