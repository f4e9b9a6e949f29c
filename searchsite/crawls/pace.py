"""A host's pace, kept in its row for all crawls. Redis could forget a turn, or be away for only some of them."""

from contextlib import nullcontext

from django.db import connection, transaction
from django.db.models.functions import Greatest

from searchsite.corpus.db.clock import database_time
from searchsite.corpus.models import Host
from searchsite.text.ids import stable_id

SHORTEST_WAIT = 0.001


def claim(name: str, gap: float) -> float:
    """Take the host's next turn and return 0, or return the seconds until it comes."""
    # SQLite's lock must be held before the clock is read. PostgreSQL needs none, which a stalled crawl could keep.
    with transaction.atomic() if connection.vendor == "sqlite" else nullcontext():
        host, now = Host.objects.filter(id=stable_id(name)), database_time()
        if host.filter(next_request_at__lte=now, paused_until__lte=now).update(next_request_at=now + gap):
            return 0
        wait = host.values_list(Greatest("next_request_at", "paused_until") - now, flat=True).first()
    return 0 if wait is None else max(wait, SHORTEST_WAIT)  # a host has no row on the way to its robots.txt


def pause(name: str, until: float) -> None:
    Host.objects.filter(id=stable_id(name), paused_until__lt=until).update(paused_until=until)
