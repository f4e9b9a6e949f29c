from scrapy import Request
from scrapy_redis.dupefilter import RFPDupeFilter

SECONDS_KEPT = 600


class LeaseDupeFilter(RFPDupeFilter):  # type: ignore[misc]
    """Lets each lease through once. A URL may rightly come again, in the next pass or after a worker died, and a
    set of URLs would block it then."""

    def request_fingerprint(self, request: Request) -> str:
        return str(request.meta["ticket"].row_id)

    def forget(self, request: Request) -> None:
        self.server.pipeline().srem(self.key, self.request_fingerprint(request)).expire(
            self.key, SECONDS_KEPT
        ).execute()
