"""One Chromium for a crawl, started on first use.

Playwright talks to it over a pipe, so it also ends when the crawl is killed.
"""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Browser, Error, Page, Playwright, async_playwright

from crawler.runtime.faults import NoAnswer
from searchsite.process.environment import without_secrets
from searchsite.reasons import Reason

logger = logging.getLogger(__name__)

MOST_TABS = 4
SECONDS_IDLE = 60  # then it is closed, since a continuous crawl may not need it for hours
SECONDS_TO_CLOSE = 10
LAUNCHER = Path(__file__).with_name("launch.sh")
FLAGS = (
    # Neither WebSockets, WebRTC, shared workers, other tabs nor preloading are intercepted. This leaves no way out.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
    "--disable-software-rasterizer",
)
ITS_VARIABLES = ("CHROME_DEVEL_SANDBOX", "FONTCONFIG_FILE", "FONTCONFIG_PATH")


class Chromium:
    def __init__(self, executable: str, user_agent: str) -> None:
        self._executable, self._user_agent = os.path.abspath(executable), user_agent
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting_or_closing = asyncio.Lock()
        self._room = asyncio.Semaphore(min(MOST_TABS, max(2, os.cpu_count() or 0)))
        self._open_tabs = 0
        self._idle: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Page]:
        """In a profile of its own, so that no page sees what another has stored."""
        async with self._room:
            self._open_tabs += 1
            try:
                async with self._watched() as browser:
                    context = await browser.new_context(
                        user_agent=self._user_agent,
                        service_workers="block",
                        accept_downloads=False,
                        viewport={"width": 1280, "height": 4000},  # tall, for what loads only when it comes into view
                    )
                    try:
                        yield await context.new_page()
                    finally:
                        with suppress(Error, TimeoutError):
                            await asyncio.wait_for(context.close(), SECONDS_TO_CLOSE)
            finally:
                self._open_tabs -= 1
                if self._idle:
                    self._idle.cancel()
                self._idle = asyncio.create_task(self._close_if_idle())

    async def close(self) -> None:
        async with self._starting_or_closing:
            await self._stop()

    async def _close_if_idle(self) -> None:
        await asyncio.sleep(SECONDS_IDLE)
        if not self._open_tabs:
            await asyncio.shield(self.close())

    @asynccontextmanager
    async def _watched(self) -> AsyncIterator[Browser]:
        """A tab's crash and the end of the browser or its driver raise the same error. Only the first is the page's."""
        browser = await self._running()
        try:
            yield browser
        except Error:
            if await _answers(browser):
                raise
            async with self._starting_or_closing:
                if self._browser is browser:  # another tab may have started a new one
                    await self._stop()
            raise _no_browser("Chromium or Playwright's driver ended while the page was open") from None

    async def _running(self) -> Browser:
        async with self._starting_or_closing:
            if not (self._browser and await _answers(self._browser)):
                await self._stop()
                try:
                    self._playwright = await async_playwright().start()
                except Exception:  # Playwright raises a bare one when its driver dies
                    raise _no_browser("Playwright's driver does not start (on Debian it needs libatomic1)") from None
                self._browser = await self._launch(self._playwright, sandbox=True)
            return self._browser

    async def _launch(self, playwright: Playwright, *, sandbox: bool) -> Browser:
        """The sandbox needs user namespaces, which containers deny by default."""
        environment = without_secrets(*ITS_VARIABLES) | {"CHROMIUM": self._executable}
        try:
            return await playwright.chromium.launch(
                executable_path=LAUNCHER, args=FLAGS, env={**environment}, chromium_sandbox=sandbox, handle_sigint=False
            )
        except Error as error:
            if not sandbox:
                logger.info("Chromium does not start: %s", error)
                user = "" if os.geteuid() else " as the user nobody (it is never run as root)"
                raise _no_browser(f"{self._executable} does not start{user}") from None
        browser = await self._launch(playwright, sandbox=False)
        logger.warning("Chromium's sandbox does not work on this machine, so pages are rendered without it.")
        return browser

    async def _stop(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            await playwright.stop()  # this closes the browser too


async def _answers(browser: Browser) -> bool:
    """`is_connected` stays true when the driver dies."""
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(SECONDS_TO_CLOSE):
            await (await browser.new_browser_cdp_session()).detach()
        return True
    return False


def _no_browser(cause: str) -> NoAnswer:
    return NoAnswer(f"it needs a browser, and {cause}", code=Reason.NO_BROWSER)
