import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.http import Response

from crawler.download.headers import header
from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer
from crawler.runtime.run import feeder_of
from searchsite.corpus.states import Role, State
from searchsite.text.urls import parts_of

PASSING = (408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524)
FIRST_WAIT = 0.25
WAIT_AFTER_A_BARE_429 = 2.0
LONGEST_PAUSE = 24 * 3600


class RetryMiddleware(Component):
    """Asks again after a fault that may pass. Retry-After pauses the whole host, for every crawl."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if "no_answer" in request.meta:
            return response
        if response.status in PASSING:
            asked = seconds_to_wait(response) or (WAIT_AFTER_A_BARE_429 if response.status == 429 else 0)
            if asked:
                await feeder_of(self.crawler).pace.pause(parts_of(request.url).host, min(asked, LONGEST_PAUSE))
        if request.method == "HEAD" and response.status >= 400:  # many servers get HEAD wrong
            return request.replace(method="GET", dont_filter=True)
        may_pass = response.status in PASSING or "cut" in response.flags
        return (may_pass and self._again(request)) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NoAnswer) or exception.host_down:
            return None
        if request.method == "HEAD" and exception.state == State.FAILED:
            return request.replace(method="GET", dont_filter=True)
        return self._again(request) if exception.worth_retrying else None

    def _again(self, request: Request) -> Request | None:
        tries = request.meta.get("tries", 0) + 1
        only_once = request.meta.get("dont_retry") or request.meta["ticket"].role == Role.PROBE
        if only_once or tries > self.crawler.settings.getint("RETRY_TIMES"):
            return None
        self.crawler.stats.inc_value("retry/count")
        later = {"tries": tries, "not_before": time.time() + FIRST_WAIT * 2 ** (tries - 1)}
        return request.replace(meta=request.meta | later, dont_filter=True)


def seconds_to_wait(response: Response) -> float:
    """Retry-After is a number of seconds or a date. The date is by the server's clock."""
    value = header(response, "Retry-After").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value[:20])
    until, sent = (_timestamp(text) for text in (value, header(response, "Date")))
    return max(0.0, until - (sent or time.time())) if until else 0.0


def _timestamp(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
