"""Requests that the crawler makes as a browser would: each hop of a redirect passes all downloader middlewares."""

from collections.abc import Callable, Mapping
from string import punctuation
from urllib.parse import quote, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.headers import redirect_target
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType, internal_request
from searchsite.corpus.frontier.protocol import MAX_REDIRECTS, Ticket
from searchsite.reasons import Reason
from searchsite.text.urls import canonical, parts_of

KEEP_THE_METHOD = (307, 308)


def single_hop(ticket: Ticket, url: str, method: str, headers: Mapping[str, str] | None, body: bytes) -> Request:
    """It goes ahead of the pages that wait for the host, since a page is waiting for it."""
    request = internal_request(ticket, as_sent(url), BodyType.ANY)
    meta = request.meta | {"urgent": True, "dont_redirect": True}
    return request.replace(method=method, headers=headers, body=body, meta=meta | {"dont_retry": method == "POST"})


async def follow(crawler: Crawler, request: Request, check: Callable[[Request], None]) -> Response:
    """`check` sees each hop before it is sent, and refuses it by raising NoAnswer."""
    for _ in range(MAX_REDIRECTS + 1):
        check(request)
        response = await crawler.engine.download_async(request)
        if not (target := redirect_target(response)):
            return response
        url = as_sent(target)
        if parts_of(url).origin != parts_of(request.url).origin:
            request = request.replace(headers={})  # a script's headers may hold a token
        if response.status not in KEEP_THE_METHOD:
            request = request.replace(method="GET", body=b"")
            request.headers.pop("Content-Type", None)
        request = request.replace(url=url)
    raise NoAnswer(f"more than {MAX_REDIRECTS} redirects in a row", code=Reason.TOO_MANY_REDIRECTS)


def as_sent(url: str) -> str:
    """The origin as the guards compare it, and the path and the query as they were spelt."""
    if (checked := canonical(url)) is None:
        raise NoAnswer("it leads to no http(s) URL", code=Reason.BAD_REDIRECT)
    _, _, path, query, _ = urlsplit(url)
    return parts_of(checked).origin + quote((path or "/") + ("?" + query if query else ""), safe=punctuation)
