"""The terms that start with some letters, and those that are an edit or two from a word."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from searchsite.search.backends.alphabets import alphabet_of
from searchsite.search.backends.interface import Completion, Misspelling
from searchsite.search.backends.opensearch.client import Json
from searchsite.search.backends.opensearch.schema import column_of
from searchsite.search.backends.opensearch.snapshot import Snapshot
from searchsite.search.backends.opensearch.translation import LONGEST_PREFIX, as_filter
from searchsite.search.backends.queries import EVERYTHING, Prefix, Query, Term, WordCount, all_of, filtered
from searchsite.search.fields import keywords

PAGES_SAMPLED = 2000  # on each shard: so many show which completions are common
MOST_BUCKETS = 60_000  # a cluster refuses an answer of over 65,535
SPELLINGS_READ = 50


def completions_of(snapshot: Snapshot, completions: Sequence[Completion]) -> list[dict[str, int]]:
    found = []
    for asked, answer in zip(completions, snapshot.search_each(list(map(_completing, completions))), strict=True):
        pages = {each["key"]: each["doc_count"] for each in answer["aggregations"]["terms"]["buckets"]}
        found.append({f"{asked.prefix}{float(n):.0f}": pages[n] for n in pages} if asked.field == "tally" else pages)
    return found


def _completing(completion: Completion) -> Json:
    field, prefix, limit, within = completion
    body: Json = {"size": 0, "track_total_hits": False}
    terms: Json = {"size": min(limit, MOST_BUCKETS)}
    pages: Query = Prefix(field, (prefix,)) if prefix else EVERYTHING
    if field == "tally":  # "otter:3" is kept as the term otter with a frequency of 3
        pages = WordCount(prefix.removesuffix(":"))
        terms["script"] = "_score"
    elif field in keywords():
        terms["field"] = field
    else:  # a map needs no table of all terms, which would be built again after every change
        terms |= {"field": column_of(field, prefix or " "), "execution_hint": "map"}
    if prefix and field != "tally":
        terms["include"] = "".join(c if c.isalnum() else f"\\{c}" for c in prefix[:LONGEST_PREFIX]) + ".*"
    if field not in keywords():
        body["terminate_after"] = PAGES_SAMPLED
    return body | {"query": as_filter(filtered(pages, within or EVERYTHING)), "aggs": {"terms": {"terms": terms}}}


def near_spellings_of(snapshot: Snapshot, misspellings: Sequence[Misspelling]) -> list[dict[str, int]]:
    """The suggester knows no filter, and lists the terms of replaced pages too, so each is then counted."""
    suggested = [
        {option["text"] for entries in answer["suggest"].values() for entry in entries for option in entry["options"]}
        for answer in snapshot.search_each(list(map(_suggesting, misspellings)))
    ]
    queries = (
        all_of([Term(each.field, text), each.within]) if each.within else Term(each.field, text)
        for each, texts in zip(misspellings, suggested, strict=True)
        for text in texts
    )
    totals = iter(totals_of(snapshot, list(queries)))
    found = []
    for each, texts in zip(misspellings, suggested, strict=True):
        pages = {text: total for text in texts if (total := next(totals))}
        edits = {text: OSA.distance(each.term, text) for text in pages}
        fewest = min([each.edits, *(n for n in edits.values() if n)])
        found.append({text: pages[text] for text in sorted(pages) if edits[text] == fewest})
    return found


def _suggesting(misspelling: Misspelling) -> Json:
    field, word, edits, _ = misspelling

    def near(text: str, max_edits: int) -> Json:
        every_term = {"suggest_mode": "always", "prefix_length": 0, "min_word_length": 1, "max_term_freq": 2**30}
        term = {"field": field, "max_edits": max_edits, "size": SPELLINGS_READ, "accuracy": 0, **every_term}
        return {"text": text, "term": term}

    suggest = {"as typed": near(word, edits)}
    if edits > 1:  # Lucene then keeps the first letter, so each slip in that one is undone here
        starts = [letter + rest for letter in alphabet_of(word) for rest in (word, word[1:])]
        suggest["another start"] = near(" ".join([word[1:], word[1::-1] + word[2:], *starts]), 1)
    return {"size": 0, "suggest": suggest}


def totals_of(snapshot: Snapshot, queries: Sequence[Query]) -> list[int]:
    answers = snapshot.search_each(
        [{"query": as_filter(each), "size": 0, "track_total_hits": True} for each in queries]
    )
    return [answer["hits"]["total"]["value"] for answer in answers]
