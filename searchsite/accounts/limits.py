"""Per-visitor limits. The web processes of one `serve` count together, in memory."""

import itertools
import re
import time
import unicodedata
from collections import defaultdict, deque
from ipaddress import ip_network

from cachetools import LRUCache
from django.contrib.auth.models import User
from django.http import HttpRequest

from searchsite.config import config
from searchsite.process.shared_state import shared
from searchsite.text.analysis.tokens import lower
from searchsite.text.ids import stable_id

KEYS_REMEMBERED = 20_000
WITH_A_PORT = re.compile(r"^(?:\[(.+)\]|([\d.]+))(?::\d+)?$")

_uses: dict[int, LRUCache[str, deque[float]]] = defaultdict(lambda: LRUCache(KEYS_REMEMBERED))  # by limit and key
_numbers = itertools.count()


class Limit:
    """Make one on import, so that it has the same number in every process."""

    def __init__(self, times: int, seconds: float) -> None:
        self._number, self._times, self.seconds = next(_numbers), times, seconds

    def allows(self, key: str) -> bool:
        """Counts one use, if there is room for it."""
        return not config().rate_limits or _use(self._number, key, self._times, self.seconds)

    def refund(self, key: str) -> None:
        _refund(self._number, key)


@shared
def _use(limit: int, key: str, times: int, seconds: float) -> bool:
    uses = _uses[limit].setdefault(key, deque(maxlen=times))
    if len(uses) == times and time.monotonic() - uses[0] < seconds:
        return False
    uses.append(time.monotonic())
    return True


@shared
def _refund(limit: int, key: str) -> None:
    if uses := _uses[limit].get(key):
        uses.pop()


LOOKUPS = Limit(10, 300)
MISSES_NOTED = Limit(60, 300)
SIGN_INS_FROM_AN_ADDRESS = Limit(20, 300)
SIGN_INS_TO_A_NAME = Limit(5, 300)
SIGN_UPS = Limit(5, 3600)
WRITTEN_ANSWERS = Limit(10, 300)


def address_of(request: HttpRequest) -> str:
    """An IPv6 address counts as its /64 network, since one household has all of that."""
    address: str = request.META.get("REMOTE_ADDR", "")
    if config().trusts(address) and (forwarded := request.headers.get("X-Forwarded-For")):
        # Only the last one is the proxy's own word. Some proxies add the port.
        address = WITH_A_PORT.sub(r"\1\2", forwarded.rpartition(",")[2].strip())
    try:
        return str(ip_network(f"{address}/64", strict=False)) if ":" in address and "." not in address else address
    except ValueError:
        return address


def visitor_of(request: HttpRequest) -> str:
    return f"user {request.user.pk}" if request.user.is_authenticated else address_of(request)


def account_of(typed_name: str) -> str:
    """The key includes the password's hash, so that a new password lifts the lockout, whichever process sets it."""
    name = unicodedata.normalize("NFKC", typed_name.strip()[:150]).replace("\0", "")  # as the sign-in form reads it
    hashes = User.objects.filter(username__iexact=name).order_by("id").values_list("password", flat=True)
    return f"{lower(name)} {stable_id(' '.join(hashes))}"
