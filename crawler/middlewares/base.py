from typing import Any

from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.items import Visit


class LeadMiddleware(BaseSpiderMiddleware):
    """A spider middleware that judges a visit's leads. They become requests only by way of the frontier."""

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, Visit):
            self.judge(item)
        return item

    def judge(self, visit: Visit) -> None:
        raise NotImplementedError
