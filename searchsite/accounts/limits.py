"""Per-visitor limits. Each web process counts for itself, in memory."""

import threading
import time
from collections import deque
from ipaddress import ip_network

from django.http import HttpRequest

from searchsite.config import config

KEYS_REMEMBERED = 20_000


class Limit:
    def __init__(self, times: int, seconds: float) -> None:
        self._times, self.seconds = times, seconds
        self._uses: dict[str, deque[float]] = {}
        self._lock = threading.Lock()

    def allows(self, key: str) -> bool:
        """Counts one use, if there is room for it."""
        if not config().rate_limits:
            return True
        with self._lock:
            uses = self._uses[key] = self._uses.pop(key, deque(maxlen=self._times))
            if len(self._uses) > KEYS_REMEMBERED:
                del self._uses[next(iter(self._uses))]
            if len(uses) == self._times and time.monotonic() - uses[0] < self.seconds:
                return False
            uses.append(time.monotonic())
            return True

    def refund(self, key: str) -> None:
        with self._lock:
            if uses := self._uses.get(key):
                uses.pop()


LOOKUPS = Limit(10, 300)
MISSES_NOTED = Limit(60, 300)
SIGN_INS_FROM_AN_ADDRESS = Limit(20, 300)
SIGN_INS_TO_A_NAME = Limit(5, 300)
SIGN_UPS = Limit(5, 3600)


def address_of(request: HttpRequest) -> str:
    """One household has a whole IPv6 network."""
    address: str = request.META.get("REMOTE_ADDR", "")
    try:
        return str(ip_network(f"{address}/64", strict=False)) if ":" in address and "." not in address else address
    except ValueError:
        return address


def visitor_of(request: HttpRequest) -> str:
    return f"user {request.user.pk}" if request.user.is_authenticated else address_of(request)
