"""From a query tree to OpenSearch's query language."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from searchsite.search.backends import queries as q
from searchsite.search.backends.opensearch.client import Json
from searchsite.search.backends.opensearch.schema import PAGES

MOST_CLAUSES = 1000  # a cluster refuses a query of over 1,024
LONGEST_PREFIX = 240  # Lucene refuses a pattern of over 1,000 states
NOTHING: Json = {"match_none": {}}

Frequencies = Callable[[Iterable[q.Term]], Mapping[q.Term, int]]


def fitted(query: q.Query, frequencies: Frequencies) -> Json:
    """A long query in many languages has too many clauses. It first loses the terms that no page has. If that is not
    enough, its terms match as sets, which score alike for any of their members."""
    if _clauses(translated := translate(query)) <= MOST_CLAUSES:
        return translated
    absent = {term for term, pages in frequencies(q.scored_terms(query)).items() if not pages}
    if _clauses(translated := _Translator(absent)(query)) <= MOST_CLAUSES:
        return translated
    return _Translator(absent, uses_sets=True)(query)


def translate(query: q.Query) -> Json:
    return _Translator()(query)


def as_filter(query: q.Query) -> Json:
    return _Translator(uses_sets=True)(query)


class _Translator:
    def __init__(self, absent: Collection[q.Term] = (), *, uses_sets: bool = False) -> None:
        self._absent, self._uses_sets = absent, uses_sets

    def __call__(self, query: q.Query) -> Json:
        match query:
            case q.Term(field, value):
                return NOTHING if query in self._absent else {"term": {field: value}}
            case q.Bool():
                return self._bool(query)
            case q.Boost(inner, factor):
                return NOTHING if (own := self(inner)) is NOTHING else {"bool": {"must": [own], "boost": factor}}
            case q.Constant(inner, score):
                return {"constant_score": {"filter": as_filter(inner), "boost": score}}
            case q.Phrase(field, terms, slop):
                return {"match_phrase": {field: {"query": " ".join(terms), "slop": slop}}}
            case q.Prefix(field, (prefix,)):
                return {"prefix": {field: prefix[:LONGEST_PREFIX]}}
            case q.Prefix(field, terms):
                return {"match_phrase_prefix": {field: " ".join(terms)}}
            case q.Range(field, low, high):
                return {"range": {field: {"gte": low, "lte": high}}}
            case q.Among(ids, field):
                return {"terms": {field: ids}} if ids else NOTHING
            case q.WordCount(word):
                return {"term": {"tally": word}}
            case q.Everything():
                return {"constant_score": {"filter": PAGES}}
        raise TypeError(f"{query!r} is no query")

    def _bool(self, query: q.Bool) -> Json:
        filters = [each.query for each in query.must if isinstance(each, q.Constant) and not each.score]
        clauses = {
            "must": [self(each) for each in query.must if not isinstance(each, q.Constant) or each.score],
            "filter": list(map(as_filter, filters)),
            "should": self._any_of(query.should),
            "must_not": _Translator(uses_sets=True)._any_of(query.must_not),
        }
        if not query.must and not clauses["should"]:
            return NOTHING
        return {"bool": {occur: own for occur, own in clauses.items() if own}}

    def _any_of(self, queries: Iterable[q.Query]) -> list[Json]:
        sets: dict[tuple[str, float], list[str | int]] = defaultdict(list)
        others = []
        for query in _flattened(queries):
            term, factor = (query.query, query.factor) if isinstance(query, q.Boost) else (query, 1)
            term = term.query if isinstance(term, q.Boost) else term  # a set has no IDF to correct
            if self._uses_sets and isinstance(term, q.Term):
                sets[term.field, factor].append(term.value)
            elif (translated := self(query)) is not NOTHING:
                others.append(translated)
        return others + [{"terms": {field: values, "boost": factor}} for (field, factor), values in sets.items()]


def _flattened(alternatives: Iterable[q.Query]) -> Iterator[q.Query]:
    for query in alternatives:
        if isinstance(query, q.Bool) and not query.must and not query.must_not:
            yield from _flattened(query.should)
        else:
            yield query


def _clauses(query: Json) -> int:
    match query:
        case {"bool": occurs}:
            return sum(_clauses(each) for name, own in occurs.items() if name != "boost" for each in own)
        case {"constant_score": {"filter": inner}}:
            return _clauses(inner)
    return 1
