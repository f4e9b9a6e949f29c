"""A page that only another release of its manual has, because it was renamed or removed, ranks lower."""

from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Bool, in_groups
from searchsite.search.query.matching import Match
from searchsite.search.ranking.hits import Hit


def with_other_releases_lower(hits: list[Hit], match: Match, reader: Reader, factor: float) -> list[Hit]:
    if not match.releases.others or any(each.name == "version" and not each.negated for each in match.tree.filters):
        return hits
    wanted = Bool(must=(in_groups(hit.group for hit in hits), match.allowed), must_not=match.releases.others)
    kept = set(reader.search(Search(wanted, len(hits), numbers=("group",), collapse=True))[0].numbers["group"])
    if not kept:
        return hits
    return [hit if hit.group in kept else hit.times("other_release", factor) for hit in hits]
