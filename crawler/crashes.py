from typing import Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from crawler.spiders.base import FrontierSpider


class EndOnCrash:
    """Fails the run when a spider middleware or a pipeline raises. Scrapy would only log that, and the visit that
    was lost on its way to the frontier would be waited for for ever."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._crashed, signals.spider_error)
        crawler.signals.connect(self._crashed, signals.item_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _crashed(self, failure: Failure) -> None:
        if isinstance(spider := self._crawler.spider, FrontierSpider):
            spider.fail(cast(BaseException, failure.value))
