"""A host's pace, kept in its row for all the crawls of one machine."""

import time

from django.db import transaction

from searchsite.corpus.models import Host
from searchsite.text.ids import stable_id


def claim(name: str, gap: float) -> float:
    """Take the host's next turn and return 0, or return the seconds until it comes."""
    with transaction.atomic():
        host = Host.objects.select_for_update(no_key=True).filter(id=stable_id(name)).first()
        now = time.time()
        if host is None:  # met only on the way to robots.txt
            return 0
        if (wait := max(host.next_request_at, host.paused_until) - now) > 0:
            return wait
        Host.objects.filter(id=host.id).update(next_request_at=now + gap)
    return 0


def pause(name: str, until: float) -> None:
    Host.objects.filter(id=stable_id(name), paused_until__lt=until).update(paused_until=until)
