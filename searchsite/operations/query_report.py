"""The counts of what people search for, summed for the dashboard and for export."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Least
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.access.visibility import access_of, visible_to
from searchsite.corpus.db.bulk import batches
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import Viewer
from searchsite.search import engine
from searchsite.search.models import Audience, Choice, QueryCount, QueryVisitor
from searchsite.search.query_counts import COUNTS, FEWEST_VISITORS, first_kept_day
from searchsite.text.inputs.spreadsheets import csv_lines

USUAL_DAYS = 30
PAGES_NAMED = 3
QUERIES_AT_ONCE = 500
FIGURES = (*COUNTS[:1], *Audience.values, *COUNTS[1:])


class ChosenPage(NamedTuple):
    url: str
    title: str
    visitors: int


MOST_PASSED_OVER = 100  # each costs a search


@dataclass
class Totals:
    searches: int = 0
    people: int = 0
    programs: int = 0
    assistants: int = 0
    found_nothing: int = 0
    withheld: int = 0
    shown: int = 0
    clicked: int = 0
    query: str = ""
    before: int = 0  # searches in the period before
    chosen: list[ChosenPage] = field(default_factory=list)


class Report:
    """Of the last so many days, today included. It names no query that only a few visitors have made."""

    def __init__(self, days: int, reader: Viewer, audience: str = "") -> None:
        self.days, self.audience, self._reader = days, audience, reader
        self._start = timezone.localdate() - timedelta(days - 1)
        is_kept = Q(day__gte=first_kept_day() if config().query_log else date.max)
        kept = QueryCount.objects.filter(is_kept, Q(audience=audience) if audience else Q())
        self._rows = kept.filter(day__gte=self._start)
        self._earlier = kept.filter(day__lt=self._start, day__gte=self._start - timedelta(days))
        self._choices = Choice.objects.filter(is_kept, day__gte=self._start)
        by_query = QueryVisitor.objects.filter(is_kept).values("query").annotate(visitors=Count("id"))
        self._common = by_query.filter(visitors__gte=FEWEST_VISITORS).values("query")
        self.has_earlier_period = 2 * days <= config().query_log_days and self._earlier.exists()

    def totals(self) -> Totals:
        return _totals_of(self._rows.aggregate(**self._sums()))

    def unnamed(self) -> int:
        """How many of the searches are in no list."""
        return int(self._rows.exclude(query__in=self._common).aggregate(all=Sum("searches", default=0))["all"])

    def by_day(self) -> list[tuple[date, Totals]]:
        found = {row["day"]: _totals_of(row) for row in self._rows.values("day").annotate(**self._sums())}
        return [(day, found.get(day, Totals())) for day in (self._start + timedelta(n) for n in range(self.days))]

    def most(self, figure: str, limit: int | None = None) -> list[Totals]:
        """The queries that have most of one of the COUNTS."""
        return self._first(self._by_query(), figure, limit)

    def without_clicks(self, limit: int) -> list[Totals]:
        return self._first(self._by_query().filter(all_clicked=0), "shown", limit)

    def as_csv(self) -> Iterator[str]:
        pages = [f"{name}_{place}" for place in range(1, PAGES_NAMED + 1) for name in ("page", "choices")]
        yield "\ufeff"  # or Excel would not take it for UTF-8
        yield from csv_lines([["query", *FIGURES, *pages]])
        for each in self.most("searches"):
            chosen = [cell for page in each.chosen for cell in (page.url, page.visitors)]
            blanks = [""] * (len(pages) - len(chosen))
            yield from csv_lines([[each.query, *(getattr(each, name) for name in FIGURES), *chosen, *blanks]])

    def _by_query(self) -> QuerySet[Any, Any]:
        return self._rows.filter(query__in=self._common).values("query").annotate(**self._sums())

    def _first(self, queries: QuerySet[Any, Any], figure: str, limit: int | None) -> list[Totals]:
        rows = queries.filter(**{f"all_{figure}__gt": 0}).order_by(f"-all_{figure}", "query")
        best = map(_totals_of, rows[: limit and limit + MOST_PASSED_OVER])
        found = list(islice(filter(self._may_show, best) if access_of(self._reader).is_limited else best, limit))
        for batch in batches(found, QUERIES_AT_ONCE):
            texts = [each.query for each in batch]
            before = dict(self._earlier.filter(query__in=texts).values_list("query").annotate(Sum("searches")))
            chosen = self._chosen_for(texts) if self.audience in ("", Audience.PEOPLE) else {}
            for each in batch:
                each.before, each.chosen = before.get(each.query, 0), chosen.get(each.query, [])[:PAGES_NAMED]
        return found

    def _may_show(self, each: Totals) -> bool:
        """A query that has results only for others would give away what hidden pages say."""
        if each.found_nothing == each.searches:
            return True
        tree = engine.tree_of(each.query, self._reader)
        return not tree.is_empty and bool(engine.matching_ids(tree, 1, viewer=self._reader))

    def _chosen_for(self, queries: list[str]) -> dict[str, list[ChosenPage]]:
        choices = self._choices.filter(query__in=queries).values_list("query", "url_id").annotate(visitors=Count("id"))
        rows = list(choices.order_by("-visitors", "url_id"))
        visible = visible_to(self._reader).filter(id__among={url_id for _, url_id, _ in rows}, state__in=SHOWN)
        pages = {url.id: (url.opens_at, url.title) for url in visible.only("address", "link", "title")}
        chosen = defaultdict(list)
        for query, url_id, visitors in rows:
            if url_id in pages:
                chosen[query].append(ChosenPage(*pages[url_id], visitors))
        return chosen

    def _sums(self) -> dict[str, Sum]:
        """Clicks are capped, since a visitor who goes back to the results may report a second one."""
        terms: dict[str, Any] = {name: F(name) for name in COUNTS} | {"clicked": Least("clicked", "shown")}
        if not self._reader.sees_all:  # the difference would tell them which words the hidden pages have
            terms |= {"found_nothing": F("found_nothing") + F("withheld"), "withheld": Value(0)}
        sums = {name: Sum(term, default=0) for name, term in terms.items()}
        sums |= {name: Sum("searches", filter=Q(audience=name), default=0) for name in Audience.values}
        return {f"all_{name}": each for name, each in sums.items()}


def _totals_of(row: Mapping[str, Any]) -> Totals:
    return Totals(**{name: row[f"all_{name}"] for name in FIGURES}, query=row.get("query", ""))
