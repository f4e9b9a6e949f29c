"""Completing a query while it is typed."""

from searchsite.search.backends.interface import Completion, Reader
from searchsite.search.backends.queries import EVERYTHING, all_of
from searchsite.search.query.parser import Occur, parse
from searchsite.search.query.spelling import as_written
from searchsite.search.query.units import units_of
from searchsite.text.tokens import fold, identifiers_of, lower

SUGGESTIONS = 8


def suggest(query: str, reader: Reader) -> list[str]:
    """The query with its last word completed, by words that stand on pages with the others."""
    tree = parse(query)
    last = tree.texts[-1] if tree.texts else None
    if last is None or last.is_phrase or last.start + len(last.text) < len(tree.source) or query[-1].isspace():
        return []
    typed, before = fold(lower(last.text)), tree.source[: last.start]
    earlier = [unit for text in tree.texts[:-1] if text.occur is not Occur.NOT for unit in units_of(text.text, reader)]
    contexts = [all_of(unit.anywhere() for unit in earlier[-4:])] if earlier else []
    names = ("identifier",) if identifiers_of(typed + "x") else ("exact", "identifier")
    for context in (*contexts, EVERYTHING):
        found: dict[str, float] = {}
        completions = reader.completions(*(Completion(name, typed, SUGGESTIONS, context) for name in names))
        for name, terms in zip(names, completions, strict=True):
            found |= {text: pages if name == "exact" else pages / 2 for text, pages in terms.items()}
        if found:
            commonest = sorted(found, key=lambda text: (-found[text], text))[:SUGGESTIONS]
            return [before + word for word in as_written(commonest, reader)]
    return []
