"""Completing a query while it is typed."""

from dataclasses import replace

from searchsite.search.backends.interface import Completion, Reader, Search
from searchsite.search.backends.queries import Query, all_of, phrase
from searchsite.search.indexing.labels import start_of_label, text_of
from searchsite.search.query.corrections import as_written
from searchsite.search.query.matching import allowed_by
from searchsite.search.query.parser import Occur, Text, Tree, parse
from searchsite.search.query.units import units_of
from searchsite.text.analysis.tokens import fold, identifiers_of, is_unspaced, lower, terms_of

SUGGESTIONS = 8
CANDIDATES = 16
MOST_LABELS = 5  # beside completed words
CONTEXT_WORDS = 4


def suggest(query: str, reader: Reader) -> list[str]:
    """Titles and headings that start as the query does, and the query with its last word completed."""
    tree = parse(query)
    last = tree.texts[-1] if tree.texts else None
    if last is None or last.is_phrase or last.start + len(last.text) < len(tree.source):
        return []
    allowed = allowed_by(replace(tree, texts=()), reader)
    is_finished = query[-1].isspace()
    labels = _labels(tree, " " if is_finished else "", allowed, reader)
    words = [] if is_finished else completed_queries(tree, allowed, reader)
    if len(tree.texts) == 1 and not is_unspaced(last.text):  # the first word is likelier to be completed than continued
        shown = SUGGESTIONS - min(len(labels), SUGGESTIONS // 2)
        ordered = [*words[:shown], *labels]
    else:
        ordered = [*labels[:MOST_LABELS], *words, *labels]
    return list({lower(text): text for text in ordered}.values())[:SUGGESTIONS]


def _labels(tree: Tree, ending: str, allowed: Query, reader: Reader) -> list[str]:
    """For the plain words at the query's end: all of them, or else as many of the last as start a label."""
    starts: list[Text] = []
    for text in reversed(tree.texts):
        if text.occur is not Occur.MAY or (starts and text.start + len(text.text) + 1 < starts[0].start):
            break
        starts.insert(0, text)
    starts = [*starts[:1], *starts[1:-1][-CONTEXT_WORDS:]]  # the last word alone would ignore the others
    asked = [
        Completion("label", start_of_label(tree.source[text.start :] + ending), CANDIDATES, allowed) for text in starts
    ]
    for text, found in zip(starts, reader.completions(*asked), strict=True):
        if found:
            likeliest = sorted(found, key=lambda label: (-found[label], len(text_of(label)), label))
            return [tree.source[: text.start] + text_of(label) for label in likeliest]
    return []


def completed_queries(tree: Tree, allowed: Query, reader: Reader) -> list[str]:
    """Those that follow the word before come first, then those that stand on the most pages with the others."""
    *others, last = tree.texts
    typed = fold(lower(last.text))
    earlier = [unit for text in others if text.occur is not Occur.NOT for unit in units_of(text.text, reader)]
    contexts = [all_of([allowed, *(unit.anywhere() for unit in earlier[-CONTEXT_WORDS:])])] if earlier else []
    names = ("identifier",) if identifiers_of(typed + "x") else ("exact", "identifier")
    for context in (*contexts, allowed):
        found: dict[str, float] = {}
        completions = reader.completions(*(Completion(name, typed, CANDIDATES, context) for name in names))
        for name, terms in zip(names, completions, strict=True):
            found |= {text: pages if name == "exact" else pages / 2 for text, pages in terms.items()}
        if found:
            break
    in_a_row = dict.fromkeys(found, 0)
    if earlier and len(found) > 1:
        phrases = (all_of([allowed, phrase("exact", (*earlier[-1].terms, *terms_of(text)))]) for text in found)
        counted = reader.search(*(Search(query, total=True) for query in phrases))
        in_a_row = {text: each.total for text, each in zip(found, counted, strict=True)}
    likeliest = sorted(found, key=lambda text: (-in_a_row[text], -found[text], text))[:SUGGESTIONS]
    return [tree.source[: last.start] + word for word in as_written(likeliest, reader)]
