"""The baseline: Scrapy with its defaults, taking each page's text and links and storing nothing."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response, TextResponse
from scrapy.linkextractors import LinkExtractor


class StockSpider(Spider):
    name = "stock"

    def __init__(self, seed: str, **options: Any) -> None:
        super().__init__(**options)
        self._seed, self._folder, self._extractor = seed, seed.rpartition("/")[0] + "/", LinkExtractor()

    async def start(self) -> AsyncIterator[Request]:
        yield Request(self._seed)

    def parse(self, response: Response) -> Iterator[Any]:
        if isinstance(response, TextResponse):
            yield {"text": " ".join(response.css("body ::text").getall())}
            links = self._extractor.extract_links(response)
            yield from (Request(link.url) for link in links if link.url.startswith(self._folder))
