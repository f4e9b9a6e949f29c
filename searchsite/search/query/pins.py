"""The pages that an operator has put first for a query."""

from searchsite.errors import InputError
from searchsite.search.query.parser import Tree, parse
from searchsite.text.inputs.curation import check_words, key_of


def words_in(tree: Tree) -> str:
    """The query without its filters, exclusions and signs: those narrow a query's pins, and do not choose them."""
    return " ".join(text.text for text in tree.wanted)


def pin_key(query: str) -> str:
    return key_of(" ".join(text.text for text in parse(query).texts))


def check_pinned_query(text: str) -> str:
    if parse(query := check_words(text)).filters:
        raise InputError("a pin's query is words alone, with no filter; it shows under any filter that the page passes")
    return query
