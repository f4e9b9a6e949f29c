from typing import cast

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from crawler.runtime.component import Component
from crawler.runtime.run import RunningSpider


class EndOnCrash(Component):
    """Fails the run when a spider middleware or a pipeline raises. Scrapy would only log that, and the run would
    wait for ever for the lost visit."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._crashed, signals.spider_error)
        crawler.signals.connect(self._crashed, signals.item_error)

    def _crashed(self, failure: Failure) -> None:
        if isinstance(spider := self.crawler.spider, RunningSpider):
            spider.fail(cast(BaseException, failure.value))
