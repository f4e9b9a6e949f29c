"""One `Search`, as requests: a first with its counts, and more while it lacks hits."""

from collections import Counter

from searchsite.search.backends.interface import FACET_VALUES_READ, Found, Search, commonest
from searchsite.search.backends.opensearch.client import Json
from searchsite.search.backends.opensearch.translation import translate
from searchsite.search.backends.queries import GROUPED

MOST_HITS = 10_000  # in one answer
GROWTH = 4
TIE_BREAKERS = ({"address": "asc"}, {"id": "asc"})  # so that a site ranks alike under any host name
# Groups are counted exactly up to a threshold, and estimated past it. That takes memory for each value of a facet.
GROUPS_COUNTED, GROUPS_COUNTED_IN_A_FACET = 40_000, 300_000


class RunningSearch:
    """Hits are collapsed here, since OpenSearch cannot both collapse them and go on past the first 10,000."""

    def __init__(self, search: Search, query: Json) -> None:
        self._search, self._query = search, query
        self._seen: set[int] = set()
        self._size = min(search.limit * (2 if search.collapse else 1), MOST_HITS)
        self._after: list[object] | None = None
        self.found = Found(numbers={name: [] for name in search.numbers})
        self.is_done = False

    def request(self) -> Json:
        search = self._search
        body: Json = {"query": self._query, "size": self._size, "track_total_hits": False}
        if self._size:
            body["sort"] = [{search.order_by or "_score": "desc"}, *TIE_BREAKERS]
            body["stored_fields"] = "_none_"
            body["docvalue_fields"] = sorted({*search.numbers, *(["group"] if search.collapse else [])})
        if self._after:
            body["search_after"] = self._after
        elif search.total or search.facets:
            body |= {"track_total_hits": True, "aggs": self._aggregations()}
        return body

    def take(self, answer: Json) -> None:
        search, found, hits = self._search, self.found, answer["hits"]["hits"]
        if not self._after and (search.total or search.facets):
            self._take_counts(answer)
        for hit in hits:
            score, _, url_id = hit["sort"]
            identity = hit["fields"]["group"][0] if search.collapse else url_id
            if identity not in self._seen and len(found.ids) < search.limit:
                self._seen.add(identity)
                found.ids.append(url_id)
                found.scores.append(score)
                for name, values in found.numbers.items():
                    values.append(int(hit["fields"][name][0]))
        self.is_done = len(found.ids) == search.limit or len(hits) < self._size
        if not self.is_done:
            self._after, self._size = hits[-1]["sort"], min(GROWTH * self._size, MOST_HITS)

    def _aggregations(self) -> Json:
        size = max(self._search.facet_values, FACET_VALUES_READ)
        facets = {name: {"terms": {"field": name, "size": size}} for name in self._search.facets}
        if not self._search.collapse:
            return facets
        by_group = {
            name: facet | {"aggs": _groups(GROUPS_COUNTED_IN_A_FACET // size)} for name, facet in facets.items()
        }
        return {
            "single": {"filter": {"bool": {"must_not": translate(GROUPED)}}, "aggs": facets},
            "grouped": {"filter": translate(GROUPED), "aggs": by_group | _groups(GROUPS_COUNTED)},
        }

    def _take_counts(self, answer: Json) -> None:
        single, grouped = answer.get("aggregations", {}), {}
        self.found.total = answer["hits"]["total"]["value"]
        if self._search.collapse:
            single, grouped = single["single"], single["grouped"]
            self.found.total = single["doc_count"] + grouped["groups"]["value"]
        for name in self._search.facets:
            counts = Counter({each["key"]: each["doc_count"] for each in single[name]["buckets"]})
            if grouped:
                counts.update({each["key"]: each["groups"]["value"] for each in grouped[name]["buckets"]})
            self.found.facets[name] = commonest(counts, self._search.facet_values)


def _groups(exact_up_to: int) -> Json:
    return {"groups": {"cardinality": {"field": "group", "precision_threshold": exact_up_to}}}
