"""The query language, parsed into a small tree. Whatever does not parse is searched as plain words."""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum

from searchsite.errors import InputError
from searchsite.text.documents import KINDS
from searchsite.text.languages import declared_language
from searchsite.text.tokens import SYMBOL, clean, terms_of, typed_words

MAX_QUERY_LENGTH = 2000
MAX_CLAUSES = 64
QUOTES = str.maketrans(dict.fromkeys("“”„‟«»＂「」", '"'))
TOKEN = re.compile(r'(?P<sign>[+-]?)(?:(?P<field>[a-zA-Z]+):)?(?:"(?P<quoted>[^"]*)"|(?P<bare>\S+))')
DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")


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


@dataclass(frozen=True)
class Filter:
    name: str  # site, lang, kind, after or before
    value: str
    negated: bool = False


@dataclass(frozen=True)
class Tree:
    source: str
    texts: tuple[Text, ...] = ()
    filters: tuple[Filter, ...] = ()

    @property
    def wanted(self) -> list[Text]:
        return [text for text in self.texts if text.occur is not Occur.NOT]

    @property
    def is_empty(self) -> bool:
        return not self.texts and not self.filters

    @property
    def length(self) -> int:
        """About how many words were typed, not counting filters and exclusions."""
        return sum(typed_words(text.text) for text in self.wanted)

    @property
    def is_one_word(self) -> bool:
        return self.length == 1


def parse(query: str) -> Tree:
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"a query may have {MAX_QUERY_LENGTH:,} characters; this one has {len(query):,}")
    source = clean(query.replace("\0", " ")).translate(QUOTES)
    nodes = [node for match in TOKEN.finditer(source) if (node := _node(match))]
    texts = [node for node in nodes if isinstance(node, Text)]
    filters = tuple(dict.fromkeys(node for node in nodes if isinstance(node, Filter)))
    if all(text.occur is Occur.NOT for text in texts) and all(each.negated for each in filters):
        # Nothing but exclusions: the dash belongs to the word, as in -O2.
        texts = [_undashed(text) for text in texts]
    return Tree(source, tuple(texts[:MAX_CLAUSES]), filters[:MAX_CLAUSES])


def _node(match: re.Match[str]) -> Text | Filter | None:
    occur, field = Occur(match["sign"]), (match["field"] or "").lower()
    group = "bare" if match["quoted"] is None else "quoted"
    value = match[group]
    if field and (filtered := _filter_value(field, value)):
        return Filter(field, filtered, occur is Occur.NOT)
    if not terms_of(value) or match[0].startswith("--"):  # an operator such as ->, or a flag such as --dry-run
        whole, start = (match[0], match.start()) if group == "bare" else (value, match.start(group))
        return Text(whole, start=start) if terms_of(whole) or SYMBOL.fullmatch(whole) else None
    if field not in ("", "title") and group == "bare":  # no field, but a word with a colon: std::vector
        return Text(match[0][len(match["sign"]) :], occur, start=match.start("field"))

    is_phrase, in_title = group == "quoted", field == "title"
    is_prefix = not is_phrase and value.endswith("*") and value[-2].isalnum() | (value[-2] in "_.")
    if occur is Occur.MAY and (is_phrase or in_title):
        occur = Occur.MUST
    return Text(value[:-1] if is_prefix else value, occur, is_phrase, is_prefix, in_title, match.start(group))


def _filter_value(name: str, value: str) -> str:
    if name == "site":
        return value
    if name == "lang" and re.fullmatch(r"[a-zA-Z]{2,3}(?:-\w+)?", value):
        return declared_language(value)
    if name == "kind" and value.lower() in KINDS:
        return value.lower()
    if name in ("after", "before") and (parts := DATE.fullmatch(value)):
        try:
            return date(*(int(part or 1) for part in parts.groups())).isoformat()
        except ValueError:
            return ""
    return ""


def _undashed(text: Text) -> Text:
    if text.is_phrase or text.in_title:
        return Text(text.text, start=text.start)
    return Text("-" + text.text, start=text.start - 1)
