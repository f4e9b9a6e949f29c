"""The pages that an operator has put first for a query."""

from searchsite.errors import InputError
from searchsite.search.query.parser import parse
from searchsite.text.inputs.curation import check_words, key_of


def pin_key(query: str) -> str:
    return key_of(" ".join(text.text for text in parse(query).texts))


def check_pinned_query(text: str) -> str:
    if parse(query := check_words(text)).filters:
        raise InputError("a pin's query is words alone, with no filter; it shows under any filter that the page passes")
    return query
