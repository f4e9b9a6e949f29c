"""The fields as OpenSearch has them. A page is one document, with its passages nested, so it changes as a whole."""

import re
from collections import defaultdict

from searchsite.search.backends.opensearch.client import Json
from searchsite.search.fields import GAP, TEXT_FIELDS, Entry, keywords, keywords_of, numbers, numbers_of

PAGES: Json = {"term": {"is_page": True}}  # all documents but the one that holds the state
LONGEST_TERM = 8000  # characters: Lucene refuses a term of over 32,766 bytes
NO_LIMIT = 2**31 - 1

# OpenSearch cannot list a text field's terms, so these are kept once more, in columns that it can aggregate.
# They are spread by their first letter, so that a completion reads few of a page's terms.
COMPLETED = ("exact", "identifier", "label")
COLUMNS = 32

TALLY_SEPARATOR = re.compile(r":(?=\d+(?: |$))")
INDEX_OPTIONS = {"basic": "docs", "freq": "freqs", "position": "positions"}


def column_of(field: str, term: str) -> str:
    return f"{field}_terms_{ord(term[0]) % COLUMNS}"


def document_of(entry: Entry) -> Json:
    columns = defaultdict(list)
    for field in COMPLETED:
        for term in set(getattr(entry.texts, field).split()) - {GAP}:
            columns[column_of(field, term)].append(term)
    return {
        **entry.texts._asdict(),
        **keywords_of(entry),
        **numbers_of(entry),
        **columns,
        "is_page": True,
        "tally": TALLY_SEPARATOR.sub(GAP, entry.texts.tally),
        "passages": [{"start": start, "end": end, "text": stems} for start, end, stems in entry.passages],
    }


def definition(shards: int, replicas: int) -> Json:
    return {
        "settings": {
            "number_of_shards": shards,
            "auto_expand_replicas": f"0-{replicas}",
            "refresh_interval": -1,  # what is written stays unseen until the back end says so
            "max_terms_count": NO_LIMIT,
            "mapping.nested_objects.limit": NO_LIMIT,
            "analysis": {
                "tokenizer": {"spaced": {"type": "whitespace", "max_token_length": LONGEST_TERM}},
                "filter": {
                    "gaps": {"type": "stop", "stopwords": [GAP]},
                    "tallies": {"type": "delimited_term_freq", "delimiter": GAP},
                },
                "analyzer": {
                    "spaced": {"tokenizer": "spaced", "filter": ["gaps"]},
                    "tallied": {"tokenizer": "spaced", "filter": ["tallies"]},
                },
            },
            "similarity": {"count": {"type": "scripted", "script": {"source": "return query.boost * doc.freq;"}}},
        },
        # The database has the text, so no page's source is kept.
        "mappings": {"dynamic": "strict", "_source": {"includes": ["state"]}, "properties": _properties()},
    }


def _properties() -> Json:
    number = {"type": "long", "index": False}
    column = {"type": "keyword", "index": False, "ignore_above": LONGEST_TERM}
    return {
        **{name: _text(detail) for name, detail in TEXT_FIELDS.items()},
        **{name: {"type": "keyword", "doc_values": is_counted} for name, is_counted in keywords().items()},
        **{name: {"type": "long", "index": is_searched} for name, is_searched in numbers().items()},
        "address": {"type": "keyword"},  # ties are sorted by it
        "readers": {"type": "keyword"},  # its values are listed, to see whether any page has some
        **{column_of(field, chr(n)): column for field in COMPLETED for n in range(COLUMNS)},
        "tally": _text("freq") | {"analyzer": "tallied", "similarity": "count", "norms": False},
        "passages": {"type": "nested", "properties": {"start": number, "end": number, "text": _text("freq")}},
        "is_page": {"type": "boolean", "doc_values": False},
        "state": {"type": "object", "enabled": False},
    }


def _text(detail: str) -> Json:
    return {"type": "text", "analyzer": "spaced", "index_options": INDEX_OPTIONS[detail], "norms": detail != "basic"}
