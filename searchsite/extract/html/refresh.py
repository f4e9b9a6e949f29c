"""The value of a meta refresh or a Refresh header."""

import re
from typing import NamedTuple

VALUE = re.compile(r"\s*(?=[\d.])(\d*)[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?+(.*)", re.IGNORECASE | re.DOTALL)
LONGEST_REDIRECT = 10  # seconds
LONGEST_NOTICE = 60  # one that waits longer mostly ends a session


class Refresh(NamedTuple):
    redirect: str = ""
    link: str = ""  # where a page that is meant to be read first goes on to


def parse_refresh(value: str) -> Refresh:
    if not (match := VALUE.match(value)):
        return Refresh()
    seconds, href = int(match[1][:9] or 0), match[2].strip()
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0].strip()
    if seconds <= LONGEST_REDIRECT:
        return Refresh(redirect=href)
    return Refresh(link=href if seconds <= LONGEST_NOTICE else "")
