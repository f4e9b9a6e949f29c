"""A language model behind an OpenAI-compatible /chat/completions route.

No error quotes the server's or the library's words: visitors read it, and they may repeat the key.
"""

import io
import json
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import requests
import urllib3

from searchsite.config import config
from searchsite.errors import OrbweaveError

SAMPLING = {"temperature": 0, "max_tokens": 1500}
MOST_CHARACTERS = 4000
LONGEST_EVENT = 2**20


class ModelError(OrbweaveError):
    pass


def reply_to(instructions: str, message: str) -> Generator[str, None, None]:
    """The reply as it is written. Closing the generator hangs up, which stops the model."""
    seconds = config().llm_seconds
    deadline = time.monotonic() + seconds
    body = {
        "model": config().llm_model or "default",
        "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": message}],
        "stream": True,
    }
    try:
        with _post(body, deadline) as response:
            # A timeout holds for each read alone, so it would never stop a server that trickles.
            timer = threading.Timer(deadline - time.monotonic(), _hang_up, [response])
            timer.start()
            try:
                yield from _texts_in(response)
            finally:
                timer.cancel()
    except (OSError, urllib3.exceptions.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
        if time.monotonic() >= deadline:
            raise ModelError(f"The language model did not finish within {seconds:g} seconds.") from None
        raise ModelError(f"The language model's server gave no whole answer ({type(error).__name__}).") from None


def _post(body: dict[str, Any], deadline: float) -> requests.Response:
    address, mark, query = config().llm.partition("?")
    url = f"{address.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
    headers = {"Authorization": f"Bearer {config().llm_key}"} if config().llm_key else {}
    headers["Accept-Encoding"] = "identity"  # compression would hold the events back
    for sampling in (SAMPLING, {}):  # OpenAI's reasoning models refuse both settings
        timeout = deadline - time.monotonic()
        response = requests.post(
            url, json=body | sampling, headers=headers, timeout=timeout, stream=True, allow_redirects=False
        )
        if (status := response.status_code) == 200:
            return response
        response.close()
        if status != 400:
            break
    setting = "ORBWEAVE_LLM_KEY" if status in (401, 403) else "ORBWEAVE_LLM and ORBWEAVE_LLM_MODEL"
    advice = f" Whoever runs Orbweave should check {setting}." if status < 429 else ""
    raise ModelError(f"The language model's server answered {status}.{advice}")


def _hang_up(response: requests.Response) -> None:
    with suppress(OSError, ValueError, RuntimeError):  # it has just ended
        response.raw.shutdown()


def _texts_in(response: requests.Response) -> Iterator[str]:
    """Of the server-sent events. A reply that was cut for its length ends in an ellipsis."""
    response.raw.auto_close = False  # or the wrapper could not read what it has buffered
    lines, room = io.TextIOWrapper(response.raw, "utf-8", "replace"), MOST_CHARACTERS
    for line in iter(partial(lines.readline, LONGEST_EVENT), ""):
        field, _, data = line.partition(":")
        if field != "data":
            continue
        if data.strip() == "[DONE]":
            return
        for choice in json.loads(data)["choices"]:  # an error's event has none
            text, end = (choice.get("delta") or {}).get("content") or "", choice.get("finish_reason")
            yield text[:room] + "…" * (end == "length" or len(text) > room)
            if end or (room := room - len(text)) < 0:
                return
    raise ConnectionAbortedError
