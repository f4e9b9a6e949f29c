"""The counts of what people search for, summed for the dashboard."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from typing import Any

from django.db.models import QuerySet, Sum
from django.db.models.functions import Least
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.viewers import Viewer
from searchsite.search import engine
from searchsite.search.models import QueryCount
from searchsite.search.query.parser import parse
from searchsite.search.query_counts import COUNTS, first_kept_day

MOST_PASSED_OVER = 100  # each costs a search


@dataclass
class Totals:
    searches: int = 0
    found_nothing: int = 0
    shown: int = 0
    clicked: int = 0
    query: str = ""
    before: int = 0  # searches in the period before


class Report:
    """Of the last so many days, today included."""

    def __init__(self, days: int, viewer: Viewer) -> None:
        self.days, self._viewer = days, viewer
        self._start = timezone.localdate() - timedelta(days - 1)
        kept = QueryCount.objects.filter(day__gte=first_kept_day())
        self._rows = kept.filter(day__gte=self._start)
        self._earlier = kept.filter(day__lt=self._start, day__gte=self._start - timedelta(days))
        self.has_earlier_period = 2 * days <= config().query_log_days and self._earlier.exists()

    def totals(self) -> Totals:
        return _totals_of(self._rows.aggregate(**_sums()))

    def by_day(self) -> list[tuple[date, Totals]]:
        found = {row["day"]: _totals_of(row) for row in self._rows.values("day").annotate(**_sums())}
        return [(day, found.get(day, Totals())) for day in (self._start + timedelta(n) for n in range(self.days))]

    def top(self, limit: int) -> list[Totals]:
        return self._first(self._by_query().filter(all_searches__gt=0), "all_searches", limit)

    def without_results(self, limit: int) -> list[Totals]:
        return self._first(self._by_query().filter(all_found_nothing__gt=0), "all_found_nothing", limit)

    def without_clicks(self, limit: int) -> list[Totals]:
        return self._first(self._by_query().filter(all_shown__gt=0, all_clicked=0), "all_shown", limit)

    def _by_query(self) -> QuerySet[Any, Any]:
        return self._rows.values("query").annotate(**_sums())

    def _first(self, queries: QuerySet[Any, Any], order: str, limit: int) -> list[Totals]:
        found = [_totals_of(row) for row in queries.order_by(f"-{order}", "query")[: limit + MOST_PASSED_OVER]]
        found = list(islice(filter(self._may_show, found) if access_of(self._viewer).is_limited else found, limit))
        earlier = self._earlier.filter(query__in=[each.query for each in found])
        before = dict(earlier.values_list("query").annotate(Sum("searches")))
        for each in found:
            each.before = before.get(each.query, 0)
        return found

    def _may_show(self, each: Totals) -> bool:
        """A query that has results only for others would give away what hidden pages say."""
        if each.found_nothing == each.searches:
            return True
        tree = parse(each.query)
        return not tree.is_empty and bool(engine.matching_ids(tree, 1, viewer=self._viewer))


def _sums() -> dict[str, Sum]:
    """Clicks are capped, since a visitor who goes back to the results may report a second one."""
    return {f"all_{name}": Sum(Least(name, "shown") if name == "clicked" else name, default=0) for name in COUNTS}


def _totals_of(row: Mapping[str, Any]) -> Totals:
    return Totals(**{name: row[f"all_{name}"] for name in COUNTS}, query=row.get("query", ""))
