"""Requests as JSON. scrapy-redis would pickle them, and whoever can write to Redis could then run code here."""

from typing import Any

import orjson

from searchsite.corpus.frontier.protocol import Ticket

CARRIED = ("body_type", "conditions", "verbatim_url", "hops", "tries", "not_before", "queued_at")


def dumps(request: dict[str, Any]) -> bytes:
    meta = request["meta"]
    carried = {name: meta[name] for name in CARRIED if name in meta}
    return orjson.dumps([request["url"], request["method"], list(meta["ticket"]), carried])


def loads(stored: bytes) -> dict[str, Any]:
    url, method, ticket, meta = orjson.loads(stored)
    return {"url": url, "method": method, "meta": meta | {"ticket": Ticket(*ticket)}}
