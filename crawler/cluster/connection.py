import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from searchsite.errors import InputError

logger = logging.getLogger(__name__)

SECONDS_BEFORE_ANOTHER_TRY = 5


class Connection:
    """A crawl goes on without Redis when that is away, and returns to it when it is back."""

    def __init__(self, url: str) -> None:
        try:
            self.server = Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 0))
        except ValueError:
            raise InputError("REDIS_URL must look like redis://host:6379/0") from None
        self._failed_at: float | None = None

    @property
    def has_failed(self) -> bool:
        return self._failed_at is not None

    @property
    def is_worth_trying(self) -> bool:
        return self._failed_at is None or time.monotonic() - self._failed_at > SECONDS_BEFORE_ANOTHER_TRY

    @contextmanager
    def trying(self) -> Iterator[None]:
        try:
            yield
            self._failed_at = None
        except RedisError as error:
            if self._failed_at is None:
                logger.warning("Redis does not answer (%s); going on with the database alone.", type(error).__name__)
            self._failed_at = time.monotonic()


@cache
def connection_to(url: str) -> Connection:
    return Connection(url)
