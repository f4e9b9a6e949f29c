import logging
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.browser.chromium import Chromium
from crawler.download.browser.network import Downloads, PageNetwork
from crawler.download.browser.tab import Tab
from crawler.runtime.faults import NoAnswer, Stopped
from crawler.runtime.run import feeder_of
from searchsite.corpus.frontier.protocol import Ticket
from searchsite.reasons import Reason

logger = logging.getLogger(__name__)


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
        except (NoAnswer, Stopped):
            raise
        except Exception as error:  # scripts can crash or close their tab, and make it answer anything
            logger.info("%s could not be rendered: %r", ticket.url, error)
            reason = "its scripts crashed the browser's tab; they may need too much memory"
            raise NoAnswer(reason, code=Reason.RENDER_FAILED) from None
        return Rendering(response, network.faults)

    async def close(self) -> None:
        await self._chromium.close()
