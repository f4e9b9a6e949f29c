"""The query language, parsed into a small tree. Whatever does not parse is searched as plain words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from searchsite.errors import InputError
from searchsite.search import fields
from searchsite.text.analysis.tokens import clean, identifiers_of, terms_of
from searchsite.text.analysis.unspaced import typed_words
from searchsite.text.analysis.word_variants import EMOJI

MAX_QUERY_LENGTH = 2000
MAX_CLAUSES = 64
QUOTES = str.maketrans(dict.fromkeys("“”„‟«»＂「」", '"'))
TOKEN = re.compile(r'(?P<sign>[+-]?)(?:(?P<field>[a-zA-Z][a-zA-Z0-9_]*):)?(?:"(?P<quoted>[^"]*)"|(?P<bare>\S+))')
# A bracket that opens a group of filters, phrases or alternatives. Any other is part of the text, as in f(x).
OPENING = re.compile(r'(?P<sign>[+-]?)(?P<brackets>\(++) ?(?=[+-]?(?:"|[a-zA-Z][a-zA-Z0-9_]*:[^: ])|[^()]* OR )')
FLAG = re.compile(r"--?[a-zA-Z\d]")


class Occur(Enum):
    MAY = ""
    MUST = "+"
    NOT = "-"


@dataclass(frozen=True)
class Text:
    """A run of characters with no space, or a quoted phrase."""

    text: str
    occur: Occur = Occur.MAY
    is_phrase: bool = False
    is_prefix: bool = False
    in_title: bool = False
    start: int = 0  # of `text`, in the query
    group: int = 0  # required texts and filters that OR joins share one, and a page needs any one of them

    @property
    def is_flag(self) -> bool:
        return not self.is_phrase and bool(FLAG.match(self.text))

    @property
    def is_short_flag(self) -> bool:
        """With one dash."""
        return self.is_flag and self.text[1] != "-"


@dataclass(frozen=True)
class Filter:
    name: str  # of a field
    value: str
    negated: bool = False
    group: int = 0


@dataclass(frozen=True)
class Tree:
    source: str
    texts: tuple[Text, ...] = ()
    filters: tuple[Filter, ...] = ()
    custom: frozenset[str] = frozenset()  # the names that were read as custom fields

    @cached_property
    def wanted(self) -> list[Text]:
        return [text for text in self.texts if text.occur is not Occur.NOT]

    @cached_property
    def words(self) -> str:
        """The query without its filters, exclusions and signs."""
        return " ".join(text.text for text in self.wanted)

    @property
    def is_empty(self) -> bool:
        return not self.texts and not self.filters

    @cached_property
    def length(self) -> int:
        """About how many words were typed, not counting filters and exclusions."""
        return sum(typed_words(text.text) for text in self.wanted)

    @property
    def is_one_word(self) -> bool:
        return self.length == 1


def parse(query: str, custom: frozenset[str] = frozenset()) -> Tree:
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"a query may have {MAX_QUERY_LENGTH:,} characters; this one has {len(query):,}")
    source = clean(query.replace("\0", " ")).translate(QUOTES)
    nodes = _with_groups(list(_nodes(source, custom)))
    texts = [node for node in nodes if isinstance(node, Text)]
    filters = tuple(dict.fromkeys(node for node in nodes if isinstance(node, Filter)))
    if all(text.occur is Occur.NOT for text in texts) and all(each.negated for each in filters):
        # Nothing but exclusions: the dash belongs to the word, as in -O2.
        texts = [as_flag(text, source) for text in texts]
    return Tree(source, tuple(texts[:MAX_CLAUSES]), filters[:MAX_CLAUSES], custom)


def _nodes(source: str, custom: frozenset[str]) -> Iterator[Text | Filter]:
    """A sign before a bracket applies to everything inside."""
    place, depth, sign = 0, 0, ""
    while match := TOKEN.search(source, place):
        if opening := OPENING.match(source, match.start()):
            place, depth, sign = opening.end(), depth + len(opening["brackets"]), opening["sign"] or sign
            continue
        place = match.end()
        closed = min(depth, len(match[0]) - len(match[0].rstrip(")")))
        token = TOKEN.match(source, match.start(), place - closed)
        if token and (node := _node(token, "" if token[0] in ("OR", "AND") else sign, custom)):
            yield node
        depth -= closed
        sign = sign if depth else ""


def _with_groups(nodes: list[Text | Filter]) -> list[Text | Filter]:
    """OR and AND are operators beside a filter, a phrase or a sign. Between plain words they are words, as in SQL."""
    joined: list[Text | Filter] = []
    for place, node in enumerate(nodes):
        operator = node.text if isinstance(node, Text) and node.occur is Occur.MAY else ""
        if operator not in ("OR", "AND") or not joined or place + 1 == len(nodes):
            joined.append(node)
            continue
        before, after = joined[-1], nodes[place + 1]
        kinds = _occur_of(before), _occur_of(after)
        if kinds == (Occur.MAY, Occur.MAY):
            joined.append(node)
        elif operator == "OR" and Occur.NOT not in kinds and (type(before) is type(after) or Occur.MAY not in kinds):
            group = before.group or place
            joined[-1], nodes[place + 1] = _in_group(before, group), _in_group(after, group)
    return joined


def _occur_of(node: Text | Filter) -> Occur:
    if isinstance(node, Text):
        return node.occur
    return Occur.NOT if node.negated else Occur.MUST


def _in_group(node: Text | Filter, group: int) -> Text | Filter:
    return replace(node, occur=Occur.MUST, group=group) if isinstance(node, Text) else replace(node, group=group)


def _node(match: re.Match[str], outer_sign: str, custom: frozenset[str]) -> Text | Filter | None:
    occur, field = Occur(match["sign"] or outer_sign), (match["field"] or "").lower()
    group = "bare" if match["quoted"] is None else "quoted"
    value = match[group]
    if field and (field in custom or field in fields.filters()) and (filtered := fields.named(field).parse(value)):
        return Filter(field, filtered, occur is Occur.NOT)
    if not _has_words(value) or match[0].startswith("--"):  # an operator such as ->, or a flag such as --dry-run
        whole, start = (match[0], match.start()) if group == "bare" else (value, match.start(group))
        return Text(whole, start=start) if _has_words(whole) or identifiers_of(whole) else None
    if field not in ("", "title") and group == "bare":  # no field, but a word with a colon: std::vector
        return Text(match[0][len(match["sign"]) :], occur, start=match.start("field"))

    is_phrase, in_title = group == "quoted", field == "title"
    is_prefix = not is_phrase and value.endswith("*") and (value[-2].isalnum() or value[-2] in "_.")
    is_prefix = is_prefix and bool(terms_of(value))
    if occur is Occur.MAY and (is_phrase or in_title):
        occur = Occur.MUST
    return Text(value[:-1] if is_prefix else value, occur, is_phrase, is_prefix, in_title, match.start(group))


def _has_words(text: str) -> bool:
    return bool(terms_of(text) or EMOJI.search(text))


def as_flag(text: Text, source: str) -> Text:
    """An exclusion, with its dash as part of the text."""
    if text.is_phrase or text.in_title or source[text.start - 1] != "-":
        return Text(text.text, start=text.start)
    return Text("-" + text.text, start=text.start - 1)
