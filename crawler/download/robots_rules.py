"""What one robots.txt says to this crawler."""

import re
from collections.abc import Iterator
from itertools import permutations
from urllib.parse import unquote_plus

from protego import Protego

from searchsite.text.files import evident_encoding

AGENT_LINE = re.compile(r"\s*user[ -]?agent\s*:\s*([^\s/#*]+)", re.IGNORECASE)
INDEX_ALLOWED = re.compile(r"\s*allow\s*:\s*[^\s#]*/index\.html(?=[\s#]|$)", re.IGNORECASE)
BAN = re.compile(r"\s*disallow\s*:([^#]*)", re.IGNORECASE)
NAMES_A_PARAMETER = re.compile(r"[?&]\*?\w|=")
MOST_PARAMETERS_PERMUTED = 3


class RobotsRules:
    def __init__(self, body: bytes, agent: str) -> None:
        text = body.decode(evident_encoding(body) or "utf-8", "replace")
        lines = [_for_protego(line, agent) for line in text.splitlines()]
        self._agent, self._all = agent, Protego.parse("\n".join(lines))
        self.sitemaps = list(self._all.sitemaps)
        self.crawl_delay = self._all.crawl_delay(agent)
        narrow = [
            "Disallow:" if (ban := BAN.match(line)) and not NAMES_A_PARAMETER.search(ban[1]) else line for line in lines
        ]
        has_any = any((ban := BAN.match(line)) and ban[1].strip() for line in narrow)
        self._on_parameters = Protego.parse("\n".join(narrow)) if has_any else None

    def allows(self, url: str) -> bool:
        """A rule that names a parameter was written for the site's own spelling, which the canonical URL has lost."""
        if not self._all.can_fetch(url, self._agent):
            return False
        if self._on_parameters is None or "?" not in url:
            return True
        return all(self._on_parameters.can_fetch(other, self._agent) for other in _spellings(url))


def _for_protego(line: str, agent: str) -> str:
    """It would take a group for "orb" as Orbweave's and one for "Orbweave/1.0" as another's, and would allow a
    folder because its index.html is."""
    if named := AGENT_LINE.match(line):
        return f"User-agent: {agent if named[1].lower() == agent else 'another-crawler'}"
    return f"{index[0]}*" if (index := INDEX_ALLOWED.match(line)) else line


def _spellings(url: str) -> Iterator[str]:
    """With its parameters in other orders, and with fewer escapes."""
    address, _, query = url.partition("?")
    for form in {query, query.replace("+", "%20"), unquote_plus(query).replace("#", "%23")}:
        pairs = form.split("&")
        if len(pairs) <= MOST_PARAMETERS_PERMUTED:
            yield from (f"{address}?{'&'.join(order)}" for order in permutations(pairs))
        else:
            yield from (f"{address}?{'&'.join(pairs[first:] + pairs[:first])}" for first in range(len(pairs)))
