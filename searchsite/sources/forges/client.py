"""A forge's REST API: its paging, its rate limits and its refusals."""

import errno
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import requests
from django.utils import timezone
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from searchsite import VERSION
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.sites.credentials import headers_for
from searchsite.sources import SourceError

SECONDS_TO_ANSWER, LONGEST_WAIT, WAITS = 60, 60, 3  # after a longer wait than that, the next pass goes on


class NotFoundError(SourceError):
    pass


class Client:
    def __init__(self, root: str, credentials: Credentials, **page_size: int) -> None:
        self.root, self._session, self._page_size = root, requests.Session(), page_size
        self._session.auth = lambda request: request  # or requests would add what ~/.netrc has
        self._session.headers.update({"User-Agent": f"Orbweave/{VERSION}", **headers_for(credentials)})
        self._options: dict[str, Any] = {"timeout": SECONDS_TO_ANSWER, "allow_redirects": False}
        if credentials.proxy:
            self._options["proxies"] = dict.fromkeys(("http", "https"), credentials.proxy)
        if credentials.ca:
            self._ca = NamedTemporaryFile("w")  # noqa: SIM115 (it goes with the client)
            print(credentials.ca, file=self._ca, flush=True)
            self._options["verify"] = self._ca.name

    def get(self, path: str) -> Any:
        return self._answer(path, {})[0]

    def each(self, path: str, **parameters: object) -> Iterator[Any]:
        """Of a link to the next page only the query is taken, so the token goes to no other address."""
        parameters, seen = parameters | self._page_size | {"page": 1}, 0
        while True:
            page, response = self._answer(path, parameters)
            yield from page or ()
            seen += len(page or ())
            if page and (following := response.links.get("next")):
                parameters = dict(parse_qsl(urlsplit(following["url"]).query))
            elif page and seen < int(response.headers.get("X-Total-Count", 0)):  # some of Gitea's lists have no links
                parameters["page"] = int(f"{parameters['page']}") + 1
            else:
                return

    def _answer(self, path: str, parameters: dict[str, Any]) -> tuple[Any, requests.Response]:
        for attempt in range(WAITS + 1):
            try:
                response = self._session.get(self.root + path, params=parameters, **self._options)
            except requests.RequestException as error:
                raise SourceError(f"it cannot be reached ({type(error).__name__})") from None
            if (wait := _wait_asked_by(response)) is None:
                break
            if wait > LONGEST_WAIT or attempt == WAITS:
                raise SourceError("its rate limit is used up", timezone.now() + timedelta(seconds=wait))
            time.sleep(wait)
        problem = f"it answered {(status := response.status_code)} {response.reason}"
        if status in (401, 403):
            raise PermissionError(errno.EACCES, f"{problem}: check the token, and its scopes")
        if status >= 500:
            raise SourceError(problem)
        with suppress(ValueError):
            if status == 200:
                return response.json(), response
        raise NotFoundError(problem if status != 200 else "it answered with a page, not with JSON")


def _wait_asked_by(response: requests.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    with suppress(KeyError, InvalidHeader):
        return Retry().parse_retry_after(headers["Retry-After"])
    if headers.get("X-RateLimit-Remaining") == "0" and headers.get("X-RateLimit-Reset", "").isdecimal():
        return max(1, int(headers["X-RateLimit-Reset"]) + 1 - time.time())
    return LONGEST_WAIT + 1 if response.status_code == 429 else None
