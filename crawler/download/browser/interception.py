"""Each request of a tab, held until the crawler has answered it.

This is Chromium's own protocol. Playwright's routes do not see the request that follows a redirect, and without
that a module resolves its imports against the address that it has moved from.
"""

from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from playwright.async_api import CDPSession, Error, Page
from scrapy.http import Response

HEADERS_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")


@dataclass(eq=False)
class BrowserRequest:
    url: str
    method: str
    headers: dict[str, str]  # by names in lower case
    body: bytes
    kind: str  # Chromium's resource type, such as Script
    is_for_the_tab: bool  # it would replace the page

    @classmethod
    def of(cls, paused: dict[str, Any], main_frame: str) -> Self:
        request, kind = paused["request"], paused["resourceType"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        url = request["url"] + (request.get("urlFragment", "") if kind == "Document" else "")
        return cls(url, request["method"], headers, body, kind, kind == "Document" and paused["frameId"] == main_frame)


Answering = Callable[[BrowserRequest], Awaitable[Response | None]]


class Interception:
    def __init__(self, answer: Answering) -> None:
        """`answer` gives None for a network error. An answer that is flagged "moved" is from another URL."""
        self._answer = answer
        self._moved: dict[str, Response] = {}  # by the id of the request that was redirected
        self.handing_over = 0  # answers on their way to the browser

    async def start(self, page: Page) -> None:
        self._session: CDPSession = await page.context.new_cdp_session(page)
        self._main_frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable")

    async def _paused(self, paused: dict[str, Any]) -> None:
        asked, request_id = BrowserRequest.of(paused, self._main_frame), paused["requestId"]
        if not (answer := self._moved.pop(paused.get("redirectedRequestId", ""), None)):
            answer = await self._answer(asked)
            if answer and "moved" in answer.flags:
                self._moved[request_id], answer = answer, Response(asked.url, 303, {"Location": answer.url})
        self.handing_over += 1
        with suppress(Error):  # the tab may have been closed meanwhile
            if answer is None:
                await self._session.send("Fetch.failRequest", {"requestId": request_id, "errorReason": "Failed"})
            else:
                await self._session.send("Fetch.fulfillRequest", {"requestId": request_id} | _fulfilment(asked, answer))
        self.handing_over -= 1


def _fulfilment(asked: BrowserRequest, answer: Response) -> dict[str, Any]:
    """What the page may read was decided when it was fetched, so the browser is told to allow it."""
    allowing = {"access-control-allow-origin": asked.headers.get("origin"), "access-control-allow-credentials": "true"}
    headers = [
        (name, value.decode("latin-1"))
        for raw, values in answer.headers.items()
        if (name := raw.decode("latin-1").lower()) not in (*HEADERS_OF_THE_TRANSFER, *allowing)
        for value in values
    ]
    return {
        "responseCode": answer.status,
        "responsePhrase": "OK" if answer.status == 200 else "Status",  # Chromium refuses a code that it has none for
        "responseHeaders": [{"name": name, "value": value} for name, value in (*headers, *allowing.items()) if value],
        "body": b64encode(answer.body).decode(),
    }
