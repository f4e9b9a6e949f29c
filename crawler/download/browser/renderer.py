from typing import NamedTuple

from playwright.async_api import Error
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.browser.chromium import Chromium
from crawler.download.browser.network import Downloads, PageNetwork
from crawler.download.browser.tab import Tab
from crawler.runtime.faults import NoAnswer
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.corpus.reasons import Reason


class Rendering(NamedTuple):
    response: Response
    faults: dict[str, NoAnswer]  # of the page's requests, by URL


class Renderer:
    def __init__(self, crawler: Crawler, executable: str) -> None:
        self._crawler = crawler
        self._chromium = Chromium(executable, crawler.settings["USER_AGENT"])
        self._downloads = Downloads()

    async def render(self, shell: Response, ticket: Ticket) -> Rendering:
        """Raises NoAnswer, or Stopped if the run ends first."""
        settings = self._crawler.settings
        _, mark, route = ticket.url.partition("#")
        url = shell.url.partition("#")[0] + mark + route
        network = PageNetwork(self._crawler, self._downloads, ticket, url)
        try:
            async with feeder_of(self._crawler).until_stopped(), self._chromium.tab() as page:
                tab = Tab(page, network, shell, url)
                response = await tab.render(settings.getfloat("DOWNLOAD_TIMEOUT"), settings.getint("DOWNLOAD_MAXSIZE"))
        except Error:
            reason = "the browser crashed while it ran the page's scripts; they may need too much memory"
            raise NoAnswer(reason, code=Reason.RENDER_FAILED) from None
        return Rendering(response, network.faults)

    async def close(self) -> None:
        await self._chromium.close()
