"""What one robots.txt says to this crawler, as RFC 9309 has it.

Protego, which Scrapy uses, ends a group at Crawl-delay, and takes a third of a second for each URL on a large file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from searchsite.text.inputs.files import evident_encoding
from searchsite.text.urls import parts_of

# Common misspellings and a missing colon are forgiven.
RECORD = re.compile(
    r"\s*(?:(?P<agent>use\w[ _-]?agent)|(?P<allow>allow)|(?P<disallow>d[ie]ss?all?[oa]w|diasllow)"
    r"|(?P<delay>crawl[ -]delay)|(?P<sitemap>site-?maps?))(?=[\s:])\s*:?",
    re.IGNORECASE | re.ASCII,
)
AGENT = re.compile(r"\*(?!\S)|[\w.-]+")
SECONDS = re.compile(r"\d{1,9}(?:\.\d*)?|\.\d+", re.ASCII)
BYTE_ORDER_MARK = "\xef\xbb\xbf"
ESCAPED_DELIMITER = re.compile(r"%(2[56BF]|3F)", re.IGNORECASE)  # of % & + / ?, which mean something else unescaped
PARAMETER = re.compile(r"(?<=[?&])\*?([^?&*=]+=?)|(?<=\*)([^?&*=]+=)")


class Rule(NamedTuple):
    """Of the rules that match, the greatest decides: the longest, and Allow among equals."""

    length: int
    allows: bool
    pieces: tuple[str, ...]  # what stands between its wildcards
    is_anchored: bool  # it ends in $

    @classmethod
    def parse(cls, pattern: str, *, allows: bool) -> "Rule":
        pieces = tuple(map(_unescaped, pattern.removesuffix("$").split("*")))
        is_anchored = pattern.endswith("$")
        return cls(len("*".join(pieces)) + is_anchored, allows, pieces, is_anchored)

    def literals(self) -> list[str]:
        """Texts that a URL must have to match, whatever the order of its parameters."""
        return re.split("[?&]", "&".join(self.pieces))

    def matches(self, path: str, parameters: list[str]) -> bool:
        if not parameters:
            return self._matches(path)
        return any(self._matches(f"{path}?{'&'.join(order)}") for order in self._orders(parameters))

    def _orders(self, parameters: list[str]) -> Iterator[list[str]]:
        """A rule is written for the site's own order of parameters, which the canonical URL has lost."""
        yield parameters
        names = ["".join(groups) for groups in PARAMETER.findall("*".join(self.pieces))]
        if named := list(dict.fromkeys(each for name in names for each in parameters if each.startswith(name))):
            others = [each for each in parameters if each not in named]
            yield named + others
            yield others + named

    def _matches(self, target: str) -> bool:
        # Not a regular expression, whose backtracking grows with every wildcard.
        first, *others = self.pieces
        if not target.startswith(first):
            return False
        end = len(first)
        for piece in others:
            if (start := target.find(piece, end)) < 0:
                return False
            end = start + len(piece)
        return not self.is_anchored or (target.endswith(others[-1]) if others else end == len(target))


class RobotsRules:
    def __init__(self, body: bytes, agent: str) -> None:
        self.sitemaps: list[str] = []
        rules: dict[str, set[Rule]] = {}  # for this crawler and for "*"
        delays: dict[str, float] = {}
        group: set[str] = set()
        latest: set[str] = set()  # Crawl-delay is for the agents right above it
        previous, has_rules = "", False
        for field, value in _records(body):
            if field == "agent":
                named = {name[0].lower()} & {agent, "*"} if (name := AGENT.search(value)) else set()
                # Only Allow and Disallow end a group's list of agents.
                group, has_rules = named if has_rules else group | named, False
                latest = latest | named if previous == "agent" else named
                for each in named:
                    rules.setdefault(each, set())
            elif field == "sitemap":
                self.sitemaps += [quote(value, safe="%/:?&=+,;@[]~", encoding="latin-1")] if value else []
                continue
            elif field == "delay":
                delays |= dict.fromkeys(latest, float(value)) if SECONDS.fullmatch(value) else {}
            else:
                has_rules = True
                for each in group if value else ():
                    rules[each].add(Rule.parse(value, allows=field == "allow"))
            previous = field
        addressed = agent if agent in rules else "*"
        self.crawl_delay = delays.get(addressed)
        self._rules = _by_rarest_literal(rules.get(addressed, set()))

    def allows(self, url: str) -> bool:
        _, _, path, query = parts_of(url)
        if path == "/robots.txt":
            return True
        path, pairs = _unescaped(path), query.split("&") if query else []
        # Rules write a parameter's value with escapes or without.
        spellings = list(map(_unescaped, pairs)), [unquote(pair.replace("+", " "), "latin-1") for pair in pairs]
        text = "&".join([path, *spellings[0], *spellings[1]])
        candidates = [rule for literal in filter(text.__contains__, self._rules) for rule in self._rules[literal]]
        matching = (rule for rule in candidates if any(rule.matches(path, pairs) for pairs in spellings))
        decisive = max(matching, default=None)
        return decisive is None or decisive.allows


def _records(body: bytes) -> Iterator[tuple[str, str]]:
    """URLs are compared byte by byte, so each character of a value stands for one byte."""
    if (encoding := evident_encoding(body)) and encoding != "utf-8-sig":
        body = body.decode(encoding, "replace").encode()
    for line in body.splitlines():
        text = line.partition(b"#")[0].decode("latin-1").lstrip(BYTE_ORDER_MARK)
        if (record := RECORD.match(text)) and record.lastgroup:
            yield record.lastgroup, text[record.end() :].strip(" \t")


def _unescaped(text: str) -> str:
    return unquote(ESCAPED_DELIMITER.sub(lambda escape: f"%25{escape[1].upper()}", text), "latin-1")


def _by_rarest_literal(rules: set[Rule]) -> dict[str, list[Rule]]:
    """One search for a substring then rules out nearly all of a large file."""
    counts = Counter(literal for rule in rules for literal in rule.literals())
    index = defaultdict(list)
    for rule in rules:
        index[min(rule.literals(), key=lambda literal: (counts[literal], -len(literal)))].append(rule)
    return index
