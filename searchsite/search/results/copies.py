"""Which of a page's copies a result shows."""

from collections.abc import Sequence

from searchsite.corpus.models import Page
from searchsite.corpus.writing import copies
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Bool, Constant, Query, Term
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.query.matching import Match
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.editions import families_of

MEMBERS_COMPARED = 50
MOST_LANGUAGES = 8


def with_best_copies(hits: list[Hit], match: Match, reader: Reader, languages: Sequence[str] = ()) -> list[Hit]:
    """Each in its best edition, with the others. Of that edition's copies that the filters allow, the one whose own
    text has most of the query. Of equals, the one with the highest boost; then the canonical one; then the one in the
    visitor's language; then the one that links call by the query's words, news aside; then the corpus's original."""
    if not hits or not reader.has_groups:
        return hits
    in_a_group = queries.all_of([queries.GROUPED, queries.in_groups(hit.group for hit in hits)])
    grouped = reader.search(Search(in_a_group, len(hits), numbers=("group",), collapse=True))[0].numbers["group"]
    if not grouped:
        return hits
    families = families_of(grouped, match, reader, languages[:MOST_LANGUAGES])
    chosen = {group: best[0] for group, (_, best) in families.items() if len(best) == 1}
    undecided = {group: families[group][1] if group in families else [] for group in grouped if group not in chosen}
    chosen |= _best_copies(undecided, match, reader, languages) if undecided else {}
    hits = [hit if hit.pinned else hit.as_copy(chosen.get(hit.group, hit.group)) for hit in hits]
    return [families[hit.group][0].offered_beside(hit) if hit.group in families else hit for hit in hits]


def _best_copies(
    groups: dict[int, list[int]], match: Match, reader: Reader, languages: Sequence[str]
) -> dict[int, int]:
    """Each group has the ids to choose among, or none for all its pages."""
    samples = {group: ids[0] if ids else group for group, ids in groups.items()}
    # An untranslated page stands under every language's folder, and belongs under that of its own text.
    own_languages = dict(Page.objects.filter(url__among=samples.values()).values_list("url_id", "lang"))
    searches = (
        _members(
            queries.among(ids) if ids else Term("group", group),
            match,
            [*languages[:MOST_LANGUAGES], own_languages.get(samples[group], "")],
        )
        for group, ids in groups.items()
    )
    best, boosts = {}, filter_of(reader).boosts
    for group, found in zip(groups, reader.search(*searches), strict=True):
        merits = [(int(score), boosts[key]) for score, key in zip(found.scores, found.numbers["site_id"], strict=True)]
        top = max(merits, default=None)
        best[group] = dict(page for page, merit in zip(found.by_page.items(), merits, strict=True) if merit == top)
    pages = copies.comparables({url_id for members in best.values() for url_id in members})
    chosen = {}
    for group, scores in best.items():
        members = [pages[url_id] for url_id in scores if url_id in pages]
        named = {page.canonical_id for page in members}
        ranked = ((p.id not in named, -scores[p.id], copies.precedence(p, False), p.id) for p in members)
        chosen[group] = min(ranked, default=(group,))[-1]
    return chosen


def _members(pages: Query, match: Match, languages: list[str]) -> Search:
    """The score's whole part counts what of the query a member has; its fraction is the preference among equals."""
    wanted: list[Query] = [Term("identifier", name) for name in match.identifiers]
    wanted += (Term("exact", completion) for completion in match.completions)
    for unit in match.content_units:
        wanted += (unit.anywhere(link_text=False), unit.exact())
    linked = tuple(queries.any_of(Term("link_text", stem) for stem in unit.stems) for unit in match.content_units)
    linked_so = Bool(must=linked, must_not=(Term("kind", "news"),))
    preferred: list[Query] = [*(Term("locale", language) for language in languages), linked_so, queries.ORIGINALS]
    points = [*(Constant(each, 1) for each in wanted), *(Constant(q, 0.5**n) for n, q in enumerate(preferred, 1))]
    return Search(
        queries.within(queries.all_of([pages, match.allowed]), queries.any_of(points)),
        MEMBERS_COMPARED,
        numbers=("site_id",),
    )
