"""From a query tree to tantivy's queries."""

import tantivy
from tantivy import Occur

from searchsite.search.backends import queries as q
from searchsite.search.backends.embedded.schema import schema

# tantivy's query for a set of terms takes a millisecond to start, so fewer are asked for one by one.
FEW_IDS, FEW_READERS = 200, 50
LONGEST_PREFIX = 240  # tantivy refuses a pattern of over 1,000 states


def as_text(term: q.Term) -> str:
    """In tantivy's query language, the only form that an aggregation takes."""
    return '{}:"{}"'.format(term.field, str(term.value).replace("\\", "\\\\").replace('"', '\\"'))


class Translator:
    def __init__(self, searcher: tantivy.Searcher, fields: tantivy.Schema | None = None) -> None:
        self.searcher, self._schema = searcher, fields or schema()

    def __call__(self, query: q.Query) -> tantivy.Query:
        made, fields = tantivy.Query, self._schema
        match query:
            case q.Term():  # the commonest by far, and a pattern that takes a value apart is slow
                return made.term_query(fields, query.field, query.value, "freq")
            case q.Bool(must, should, must_not):
                clauses = ((Occur.Must, must), (Occur.Should, should), (Occur.MustNot, must_not))
                return made.boolean_query([(occur, self(each)) for occur, queries in clauses for each in queries])
            case q.Boost():
                return made.boost_query(self(query.query), query.factor)
            case q.Constant(inner, score):
                return made.const_score_query(self(inner), score)
            case q.Phrase(field, terms, slop):
                return made.phrase_query(fields, field, [*terms], slop)
            case q.Prefix(field, (prefix,)):
                literal = "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in prefix[:LONGEST_PREFIX])
                return made.regex_query(fields, field, literal + ".*")
            case q.Prefix(field, terms):
                return made.phrase_prefix_query(fields, field, [*terms])
            case q.Range(field, low, high):
                return made.range_query(fields, field, tantivy.FieldType.Integer, low, high)
            case q.Among(ids, field) if len(ids) <= (FEW_READERS if field == "readers" else FEW_IDS):
                return made.boolean_query([(Occur.Should, made.term_query(fields, field, pk, "basic")) for pk in ids])
            case q.Among(ids, field):
                return made.term_set_query(fields, field, ids)
            case q.WordCount(word):
                tallies = (text for text, _ in self.searcher.terms_with_prefix("tally", f"{word}:"))
                return self(q.any_of(q.Constant(q.Term("tally", t), int(t.rpartition(":")[2])) for t in tallies))
            case q.Everything():
                return made.all_query()
