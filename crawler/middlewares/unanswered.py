import logging

from scrapy import Request
from scrapy.http import Response

from crawler.runtime.component import Component
from crawler.runtime.faults import NoAnswer, Stopped
from searchsite.reasons import Reason

logger = logging.getLogger(__name__)


class UnansweredMiddleware(Component):
    """Every ticket must come back as a visit, so a request that failed goes on as an empty response with its cause."""

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        if isinstance(exception, Stopped) or request.meta.get("internal"):
            return None
        if not isinstance(exception, NoAnswer):
            logger.warning("%s could not be fetched: %s", request.url, type(exception).__name__)
            exception = NoAnswer(f"it could not be fetched ({type(exception).__name__})", code=Reason.INTERNAL_ERROR)
        request.meta["no_answer"] = exception
        return Response(request.url, status=0)
