"""The tools that give passages: `search`, and `look_for`, which crawls first."""

import threading
import time

from django.db import close_old_connections

from searchsite.accounts import limits
from searchsite.corpus.access import visibility
from searchsite.corpus.viewers import Viewer
from searchsite.crawls import lookups
from searchsite.crawls.lookups import without_worker
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from searchsite.search import engine
from searchsite.search.engine import Answer
from searchsite.search.results.facets import narrowing
from searchsite.text.documents.markdown import escaped_line
from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.passages import Quotation, passages_within, results_for
from searchsite.web.mcp.shapes import Crawled, Found, LookForArguments, SearchArguments

SECONDS_TO_WAIT = 45  # a crawl takes 30 at most, and many clients give up after 60
SECONDS_BETWEEN_POLLS = 0.25
MOST_WAITING = 4  # each holds one of the server's threads
LONGEST_QUOTE = 80

_waiting = threading.BoundedSemaphore(MOST_WAITING)


def search(arguments: SearchArguments, caller: Caller) -> Found:
    viewer, offset = caller.viewer(), arguments.offset
    query = f"{arguments.query} {_source_filter(arguments.source, viewer)}" if arguments.source else arguments.query
    answer = engine.search(
        query, limit=results_for(arguments.max_tokens), offset=offset, facets=not offset, viewer=viewer
    )
    if not offset:
        caller.on_search(answer)
    results = answer.results or answer.related
    found = Found(note=_note(answer, offset, len(results)), total=answer.total, results=[])
    if answer.quoted and results_for(arguments.max_tokens) > 1:  # else the first result needs the room
        found.answer = Quotation.of(answer.quoted)
    found.results = passages_within(results, arguments.max_tokens - found.tokens - 1)
    found.note = _note(answer, offset, len(found.results))
    return found


def _source_filter(name: str, viewer: Viewer) -> str:
    names = [source.name for source in visibility.sources(viewer)]
    if name.casefold() not in map(str.casefold, names):
        raise InputError(f"There is no such source. Leave source out, or give one of: {', '.join(names[:50])}")
    return f'source:"{name}"'


def _note(answer: Answer, offset: int, shown: int) -> str:
    def quoted(text: str) -> str:
        return f"“{escaped_line(text[:LONGEST_QUOTE])}”"

    notes = []
    if answer.results:
        more = f" For more, use offset={offset + shown}." if offset + shown < answer.total else ""
        notes.append(f"Results {offset + 1} to {offset + shown} of {answer.total}.{more}")
    elif answer.total:
        notes.append(f"There are only {answer.total} results. Use a lower offset.")
    elif answer.related:
        notes.append("No page matches. These are near in meaning.")
    else:
        notes.append("No page matches. Try other words, or fewer filters; `sources` says what is covered.")
    if answer.total > offset + shown and (filters := narrowing(answer.facets, answer.total)):
        notes.append(f"To narrow: {escaped_line(', '.join(f'{each} ({filters[each]})' for each in filters))}.")
    if answer.corrected:
        notes.append(f"The spelling was corrected to {quoted(answer.corrected)}; put a word in quotes to keep it.")
    if answer.suggestion:
        notes.append(f"Another spelling is {quoted(answer.suggestion)}.")
    if answer.excluded:
        notes.append(f"Pages with {quoted(', '.join(answer.excluded))} were left out, because of the -.")
    if missing := answer.to_look_for:
        notes.append(f"No page has {quoted(', '.join(missing))}; `look_for` can crawl the sites for a word.")
    return " ".join(notes)


def look_for(arguments: LookForArguments, caller: Caller) -> Crawled:
    viewer = caller.viewer()
    run = lookups.request(arguments.word, lambda: limits.LOOKUPS.allows(caller.visitor), viewer=viewer)
    run = _after_waiting(run, caller)
    phrase = " ".join(run.word.replace('"', " ").split())
    answer = engine.search(f'"{phrase}"', limit=results_for(arguments.max_tokens), mode="words", viewer=viewer)
    note = _crawl_note(run, answer.total)
    crawled = Crawled(note=note, total=answer.total, results=[], state=run.state, fetched=run.fetched)
    crawled.results = passages_within(answer.results, arguments.max_tokens - crawled.tokens)
    return crawled


def _after_waiting(run: CrawlRun, caller: Caller) -> CrawlRun:
    """The run once it has ended, or the time is up. While too many others wait, the run as it is."""
    deadline, may_wait = time.monotonic() + SECONDS_TO_WAIT, _waiting.acquire(blocking=False)
    try:
        while run.is_active and time.monotonic() < deadline and not caller.is_cancelled():
            if caller.is_local:
                without_worker.start(run)
            if not may_wait:
                break
            close_old_connections()
            time.sleep(SECONDS_BETWEEN_POLLS)
            run = next(iter(lookups.by_ids([run.public_id.hex], caller.viewer())), run)
    finally:
        if may_wait:
            _waiting.release()
    return run


def _crawl_note(run: CrawlRun, total: int) -> str:
    having = f"Pages with the word: {total}."
    if run.is_active:
        return f"The crawl is still {run.state}. {having} Call `look_for` again with the same word, to wait for it."
    if run.state != CrawlRun.State.DONE:
        return f"The crawl did not finish; the sites may be down. {having} It can be tried again in a minute."
    if total:
        return f"The crawl is done. {having}"
    if not run.fetched:
        return "The crawl had no page to look at. It can be tried again in a minute."
    return "The crawl is done, and found no page with the word. Repeating it will not help: try another word."
