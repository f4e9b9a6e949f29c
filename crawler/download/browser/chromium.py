"""One Chromium for a crawl, started on first use.

Playwright talks to it over a pipe, so it also ends when the crawl is killed.
"""

import asyncio
import logging
import os
import resource
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Page, Playwright, async_playwright

from crawler.runtime.faults import NoAnswer
from searchsite.reasons import Reason

logger = logging.getLogger(__name__)

MOST_TABS = 4
SECONDS_IDLE = 60  # then it is closed, since a continuous crawl may not need it for hours
SECONDS_TO_CLOSE = 10
MAX_TAB_BYTES = 1536 * 1024 * 1024
SECONDS_BETWEEN_LIMITS = 0.25
FLAGS = (
    # Playwright intercepts neither WebSockets, WebRTC, shared workers nor preloading. These leave them no way out.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
    "--disable-software-rasterizer",
)
PRIVATE_VARIABLES = ("ORBWEAVE_", "DATABASE_URL", "REDIS_URL", "OPENSEARCH_URL")


class Chromium:
    def __init__(self, executable: str, user_agent: str) -> None:
        self._executable, self._user_agent = executable, user_agent
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting_or_closing = asyncio.Lock()
        self._room = asyncio.Semaphore(min(MOST_TABS, max(2, os.cpu_count() or 0)))
        self._open_tabs = 0
        self._idle: asyncio.Task[None] | None = None
        self._limiting: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Page]:
        """In a profile of its own, so that no page sees what another has stored."""
        async with self._room:
            self._open_tabs += 1
            try:
                browser = await self._running()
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

    async def _running(self) -> Browser:
        async with self._starting_or_closing:
            if not (self._browser and self._browser.is_connected()):
                await self._stop()
                self._playwright = await async_playwright().start()
                self._browser = await self._launch(self._playwright, sandbox=os.geteuid() != 0)
                self._limiting = asyncio.create_task(_limit_memory(self._browser))
            return self._browser

    async def _launch(self, playwright: Playwright, *, sandbox: bool) -> Browser:
        """Chromium has no sandbox for root, nor in most containers."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith(PRIVATE_VARIABLES)}
        try:
            return await playwright.chromium.launch(
                executable_path=self._executable, args=FLAGS, env={**environment}, chromium_sandbox=sandbox,
                handle_sigint=False,
            )  # fmt: skip
        except Error:
            if not sandbox:
                reason = f"it needs a browser, and {self._executable} does not start"
                raise NoAnswer(reason, code=Reason.NO_BROWSER) from None
        browser = await self._launch(playwright, sandbox=False)
        logger.warning("Chromium's sandbox does not work on this machine, so pages are rendered without it.")
        return browser

    async def _stop(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if self._limiting:
            self._limiting.cancel()
        if playwright:
            await playwright.stop()  # this closes the browser too


async def _limit_memory(browser: Browser) -> None:
    """The heap's limit leaves out array buffers and the DOM. Chromium does not say when it starts a tab's process."""
    with suppress(Error):
        session = await browser.new_browser_cdp_session()
        while sys.platform == "linux":
            for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                if process["type"] == "renderer" and process["id"] > 0:
                    with suppress(OSError):  # it has ended
                        resource.prlimit(process["id"], resource.RLIMIT_DATA, (MAX_TAB_BYTES, MAX_TAB_BYTES))
            await asyncio.sleep(SECONDS_BETWEEN_LIMITS)
