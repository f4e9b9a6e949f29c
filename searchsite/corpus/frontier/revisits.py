"""When to revisit a URL: sooner if it changes, later if it does not."""

from datetime import datetime, timedelta

from searchsite.config import config

# In multiples of the shortest interval, which is a quarter of an hour by default.
FIRST_FOR_A_HUB = 4
LONGEST_FOR_A_HUB = 96
FIRST_FOR_A_PAGE = 96
FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 6 * 3600


def next_interval(interval: float, *, changed: bool, hub: bool, age: timedelta | None = None) -> float:
    """A hub is a seed, a feed or a sitemap: where new pages show first. `age` is the time since publication."""
    shortest, longest = config().revisit_min_seconds, config().revisit_max_seconds
    if hub:
        longest = min(longest, LONGEST_FOR_A_HUB * shortest)
    if interval:
        interval *= 0.5 if changed else 1.5
    elif hub:
        interval = FIRST_FOR_A_HUB * shortest
    else:
        interval = age.total_seconds() / 2 if age is not None else FIRST_FOR_A_PAGE * shortest
    return max(shortest, min(interval, longest))


def retry_after(now: datetime, since: datetime) -> datetime:
    """Wait as long again as the trouble has lasted."""
    return max(retry_at(now, 1), now + min(now - since, timedelta(seconds=LONGEST_RETRY_SECONDS)))


def retry_at(now: datetime, failures: int) -> datetime:
    first = min(FIRST_RETRY_SECONDS, config().revisit_min_seconds)
    return now + timedelta(seconds=min(first * 2 ** min(failures - 1, 20), LONGEST_RETRY_SECONDS))
