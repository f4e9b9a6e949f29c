"""Pages that people choose for a query rise for it. See docs/reference/ranking.md."""

from collections import defaultdict

from django.db.models import Count, DateField

from searchsite.config import SearchWeights
from searchsite.corpus.db.compiled_queries import Parameter, compiled, text
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import among
from searchsite.search.models import Choice
from searchsite.search.query_counts import FEWEST_VISITORS, as_counted, first_kept_day
from searchsite.search.ranking.hits import Hit

POSITION_BIAS, DEEPEST_POSITION = 0.5, 10  # a result is looked at with a chance of about 1 / position ** bias
VISITORS_FOR_HALF_THE_WEIGHT = 4

_choices_since = compiled(
    lambda: (
        Choice.objects.filter(query=text(0), day__gte=Parameter(1, DateField()))
        .values_list("url_id", "position")
        .annotate(Count("id"))
    )
)


def with_choices(hits: list[Hit], query: str, reader: Reader, weights: SearchWeights) -> list[Hit]:
    """Only the choices of pages that the viewer sees are compared, so a score tells nothing of a hidden one."""
    rows = _choices_since(query, first_kept_day()) if hits and weights.chosen and (query := as_counted(query)) else []
    if sum(visitors for *_, visitors in rows) < FEWEST_VISITORS:
        return hits
    url_ids = {url_id for url_id, *_ in rows}
    [found] = reader.search(Search(among(url_ids), len(url_ids), numbers=("group",)))
    groups, rescored = dict(zip(found.ids, found.numbers["group"], strict=True)), {h.group for h in hits if not h.tier}
    positions: dict[int, list[int]] = defaultdict(list)
    for url_id, position, visitors in rows:
        if groups.get(url_id) in rescored:
            positions[groups[url_id]] += [position] * visitors
    factors = {group: 1 + weights.chosen * signal for group, signal in _signals(positions).items()}
    return [hit.times("chosen", factors[hit.group]) if hit.group in factors else hit for hit in hits]


def _signals(positions: dict[int, list[int]]) -> dict[int, float]:
    """Each page's share of the choices. One counts the more, the fewer people look that far down. A page's weightiest
    is left out, so that no visitor's counts for more than somebody else's."""
    worths = {
        group: sum(min(position, DEEPEST_POSITION) ** POSITION_BIAS for position in sorted(own)[:-1])
        for group, own in positions.items()
        if len(own) >= FEWEST_VISITORS
    }
    # Choices that are few, or are scattered over many pages, say little.
    agreeing, everyone = sum(len(positions[group]) for group in worths), sum(map(len, positions.values()))
    certainty, whole = agreeing / (everyone + VISITORS_FOR_HALF_THE_WEIGHT), sum(worths.values())
    return {group: certainty * worth / whole for group, worth in worths.items()}
