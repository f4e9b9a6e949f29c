"""What middlewares, pipelines and extensions may ask of the run that they are part of."""

from typing import Any, Protocol, cast, runtime_checkable

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.runtime.feeder import Feeder
from searchsite.corpus.frontier.protocol import Plan


@runtime_checkable
class RunningSpider(Protocol):
    arguments: dict[str, Any]

    @property
    def has_started(self) -> bool: ...

    def fail(self, error: BaseException) -> None: ...


def feeder_of(crawler: Crawler) -> Feeder:
    return cast(Feeder, cast(Any, crawler.spider).feeder)


def plan_of(crawler: Crawler, request: Request) -> Plan:
    return feeder_of(crawler).plan(request.meta["ticket"])
