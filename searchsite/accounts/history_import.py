"""An exported XML history, read back. The whole file is checked before anything is written."""

import io
import re
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from django.contrib.auth.models import User

from searchsite.accounts.history_export import VERSION
from searchsite.accounts.models import KeptResult, Search
from searchsite.corpus.access import takedowns
from searchsite.corpus.db import bulk
from searchsite.errors import InputError
from searchsite.process.write_turns import storing
from searchsite.search.query.parser import MAX_QUERY_LENGTH
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_TITLE_LENGTH
from searchsite.text.inputs.files import decode_file
from searchsite.text.urls import canonical

MAX_HISTORY_BYTES = 20 * 1024 * 1024
DECLARATION = re.compile(r"\s*<\?xml[^>]*\?>")
# Files that claim UTF or Latin-1 wrongly are in Windows-1252, so those claims are passed over.
DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf|iso-8859-1\b|latin-?1\b)([\w-]{1,40})""", re.I)


class ReadResult(NamedTuple):
    title: str
    position: int
    saved: bool


History = dict[tuple[str, datetime], dict[str, ReadResult]]  # by query and time, then by URL


def read_history(content: bytes) -> History:
    if len(content) > MAX_HISTORY_BYTES:
        raise InputError(f"the file is larger than {MAX_HISTORY_BYTES >> 20} MB")
    if not content.strip():
        raise InputError("the file is empty")
    history: History = {}
    depth = number = 0
    try:
        for event, element in iterparse(io.StringIO(_decoded(content)), ("start", "end"), forbid_dtd=True):
            depth += 1 if event == "start" else -1
            if event == "start":
                _check_place(element, depth)
            elif depth == 1:
                number += 1
                _add_search(history, element, number)
                element.clear()
    except DefusedXmlException:
        raise InputError("the file has a DOCTYPE or entities, which a history never has") from None
    except ParseError as error:
        raise InputError(f"the file is not well-formed XML ({error}); only an XML export can be imported") from None
    return history


def _decoded(content: bytes) -> str:
    """An editor that changes a file's encoding seldom changes its declaration, so the bytes come first."""
    declared = DECLARED_ENCODING.match(content)
    text = decode_file(content, "the file", declared[1].decode() if declared else "cp1252")
    return text[match.end() :] if (match := DECLARATION.match(text)) else text


def _check_place(element: Element, depth: int) -> None:
    expected = {1: "history", 2: "search", 3: "result"}.get(depth)
    if element.tag != expected:
        raise InputError(
            f"it has <{element.tag[:40]}> where a history has {f'<{expected}>' if expected else 'nothing'}"
        )
    if depth == 1 and element.get("version", "1").strip() != str(VERSION):
        raise InputError(f"this release reads version {VERSION} of the format, not {element.get('version', '')[:10]}")


def _add_search(history: History, element: Element, number: int) -> None:
    query, at = clean(element.get("query", "")), element.get("at", "").strip()
    if not query or len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"search {number} needs a query of 1 to {MAX_QUERY_LENGTH:,} characters")
    try:
        moment = datetime.fromisoformat(at)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"search {number} has the time {at[:40]!r}, not one like 2025-03-04T08:00:00Z") from None
    results = history.setdefault((query, moment), {})
    for place, result in enumerate(element, 1):
        url, position = clean(result.get("url", "")), result.get("position", str(place)).strip()
        saved = result.get("saved", "false").strip().lower()
        if not canonical(url):
            raise InputError(f"search {number} has a result whose URL is not http or https: {url[:60]!r}")
        if not re.fullmatch(r"[0-9]{1,9}", position) or saved not in ("true", "false", "1", "0"):
            raise InputError(f"search {number}, result {place}: position must be a number, and saved true or false")
        title = clean(result.get("title", ""))[: 2 * MAX_TITLE_LENGTH]
        results[url] = ReadResult(title, int(position), saved in ("true", "1"))


def without_taken_down(history: History) -> History:
    """An older export must not bring back the queries and titles that a takedown has deleted."""
    forbid = takedowns.of_queries().forbid
    return {
        (query, at): {url: result for url, result in results.items() if not forbid(result.title)}
        for (query, at), results in history.items()
        if not forbid(query)
    }


def merge(user: User, history: History) -> int:
    """Add what the user does not have yet. A page that either has saved is saved in every search.
    Returns the number of new searches."""
    with storing():
        User.objects.select_for_update().get(id=user.id)  # two imports at once must not both add a search

        def searches() -> dict[tuple[str, datetime], int]:
            return {(query, at): pk for pk, query, at in user.searches.values_list("id", "query", "at")}

        new = history.keys() - searches().keys()
        bulk.insert(
            Search, ("user_id", "query", "at", "last_at"), ((user.id, *key, key[1]) for key in history if key in new)
        )
        ids, results = searches(), KeptResult.objects.filter(search__user=user)
        had = set(results.values_list("search_id", "url"))
        read = [(ids[key], url, result) for key, found in history.items() for url, result in found.items()]
        added = ((search_id, url, *result) for search_id, url, result in read if (search_id, url) not in had)
        bulk.insert(KeptResult, ("search_id", "url", *ReadResult._fields), added)
        saved = {url for _, url, result in read if result.saved} | {
            *results.filter(saved=True).values_list("url", flat=True)
        }
        unsaved = results.filter(saved=False).values_list("id", "url")
        results.filter(id__among=[pk for pk, url in unsaved if url in saved]).update(saved=True)
    return len(new)
