"""What a query may mean while its last word is still being typed."""

from dataclasses import replace

from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Query, Term, all_of, any_of
from searchsite.search.indexing.names import name_of
from searchsite.search.query.matching import allowed_by
from searchsite.search.query.parser import MAX_QUERY_LENGTH, Occur, Text, parse
from searchsite.search.query.suggestions import completed_queries
from searchsite.search.query.units import stems_of, units_of
from searchsite.text.analysis.lexicon import is_standard_english
from searchsite.text.analysis.tokens import fold, is_unspaced, lower

FAR_COMMONER = 5  # times the pages
MOST_WORDS_WITH_TWO_READINGS = 3
SHARE_OF_TITLES, FEWEST_TITLES = 0.8, 5  # that have a site's name


def open_word(query: str) -> Text | None:
    """The query's last word, if more of it may be coming."""
    tree = parse(query)
    last = tree.texts[-1] if tree.texts else None
    if last is None or last.is_phrase or last.is_flag or last.occur is Occur.NOT:
        return None
    is_at_the_end = last.start + len(last.text) == len(tree.source)
    return last if is_at_the_end and (query[-1].isalnum() or query[-1] in "_.") else None


def readings(query: str, reader: Reader) -> list[str]:
    """The query as it stands, or with its last word completed, or both, the likelier first."""
    if (last := open_word(query)) is None or is_unspaced(last.text[-1]):
        return [query]
    tree = parse(query)
    allowed = allowed_by(replace(tree, texts=()), reader)
    completed = _likeliest(completed_queries(tree, allowed, reader) or [query], last.start, allowed, reader)
    word, longer = fold(lower(last.text)), fold(lower(completed[last.start :]))
    if completed == query or longer == word:
        return [query]

    units, is_english = units_of(word, reader), is_standard_english(word)
    # The mere start of a word may have another word's stem, so only a real word counts in its other forms.
    forms = any_of([_as_written(word), *(unit.anywhere() for unit in units if is_english)])
    naming = [Term(field, stem) for field in ("title", "headings") for unit in units for stem in unit.stems]
    naming += (Term("definition", name_of(word, language)) for language in reader.languages)
    counted = (forms, _as_written(longer), all_of([forms, any_of(naming)]))
    found = reader.search(*(Search(all_of([allowed, each]), total=True) for each in counted))
    with_word, with_longer, with_name = (each.total for each in found)
    if not with_word:
        return [completed]
    if with_longer < FAR_COMMONER * with_word:
        return [query]
    if not is_english and not with_name:  # such as a variable in an example
        return [completed, query]
    return [query, completed] if tree.length <= MOST_WORDS_WITH_TWO_READINGS else [query]


def _likeliest(queries: list[str], start: int, allowed: Query, reader: Reader) -> str:
    """A word in nearly every title is the site's name, which is common without being what people look for."""
    first_word = fold(lower(queries[0][start:]))
    in_title = any_of(Term("title", stem) for stem in stems_of(first_word, reader.languages))
    named, every = reader.search(Search(all_of([allowed, in_title]), total=True), Search(allowed, total=True))
    is_sites_name = named.total >= max(SHARE_OF_TITLES * every.total, FEWEST_TITLES)
    return queries[1 if is_sites_name and len(queries) > 1 else 0][:MAX_QUERY_LENGTH]


def _as_written(word: str) -> Query:
    return any_of([Term("exact", word), Term("identifier", word)])
