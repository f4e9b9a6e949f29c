"""The connections made for one seed's host. They are never shared, so no site inherits another's permissions."""

import asyncio
import socket
import ssl
import time
from base64 import b64encode
from functools import cache
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import certifi
from yarl import URL

from crawler.download.faults import PrivateAddressError
from crawler.download.lenient import LenientConnector
from searchsite.config import config
from searchsite.corpus.frontier.protocol import Access
from searchsite.text.urls import Parts
from searchsite.text.urls.addresses import Address, is_public, may_connect, parse_address

SECONDS_BETWEEN_LOOKUPS = 600
MAX_HEADER_BYTES = 65_536
MAX_HEADERS = 300


class Client:
    def __init__(self, seed: Parts, access: Access) -> None:
        self._seed, self._access = seed, access
        self._own: frozenset[Address] = frozenset()
        self._looked_up_at = -float("inf")
        self._looking_up = asyncio.Lock()
        self._environment = getproxies_environment()
        self._sessions: dict[tuple[bool, bool, bool], aiohttp.ClientSession] = {}
        self._jars: dict[bool, aiohttp.CookieJar] = {}

    async def request(
        self,
        method: str,
        url: Parts,
        verbatim: str,
        headers: dict[str, str],
        *,
        raw: bool = False,
        lenient: bool = False,
    ) -> aiohttp.ClientResponse:
        """`raw` leaves the body compressed, and `sloppy` mends the answer's headers."""
        await self._know_own_addresses()
        if proxy := self._proxy_for(url):
            # The proxy opens the connection, so the best that can be done is to ask first.
            self._check(await _addresses_of(url.hostname))
        credentials = self._credentials_for(url)
        return await self._session(proxied=bool(proxy), signed_in=bool(credentials), lenient=lenient).request(
            method, URL(verbatim, encoded=True), headers=headers | credentials, proxy=proxy or None,
            allow_redirects=False, auto_decompress=not raw,
            ssl=_tls(self._access.ca) if url.scheme == "https" else True,
        )  # fmt: skip

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, *, proxied: bool, signed_in: bool, lenient: bool) -> aiohttp.ClientSession:
        """Cookies know nothing of ports, so those that were earned with credentials have a jar of their own."""
        if (kind := (proxied, signed_in, lenient)) not in self._sessions:
            connector = LenientConnector if lenient else aiohttp.TCPConnector
            jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe": hosts that are IP addresses
            self._sessions[kind] = aiohttp.ClientSession(
                connector=connector(limit=0, socket_factory=None if proxied else self._open_socket),
                cookie_jar=self._jars.setdefault(signed_in, jar),
                timeout=aiohttp.ClientTimeout(),
                max_field_size=MAX_HEADER_BYTES,
                max_headers=MAX_HEADERS,
            )
        return self._sessions[kind]

    def _open_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        """Checked here, after DNS, so that no name and no second answer gets round it."""
        family, kind, protocol, _, address = target
        self._check(frozenset([parse_address(address[0])]))
        return socket.socket(family, kind, protocol)

    def _check(self, addresses: frozenset[Address]) -> None:
        if not all(may_connect(address, self._own, config().allowed_networks) for address in addresses):
            raise PrivateAddressError

    async def _know_own_addresses(self) -> None:
        """An intranet's server may move. A public seed whose name turns private gets nothing by it."""
        async with self._looking_up:
            if time.monotonic() - self._looked_up_at > SECONDS_BETWEEN_LOOKUPS or not self._own:
                if not self._own or not all(map(is_public, self._own)):
                    self._own = await _addresses_of(self._seed.hostname) or self._own
                self._looked_up_at = time.monotonic()

    def _proxy_for(self, url: Parts) -> str:
        if self._access.proxy or url.scheme not in self._environment:
            return self._access.proxy
        is_local = url.hostname == "localhost" or url.hostname.startswith("127.") or url.hostname == "::1"
        if is_local or proxy_bypass_environment(url.host, self._environment):
            return ""
        proxy: str = self._environment[url.scheme]
        return proxy if "://" in proxy else f"http://{proxy}"

    def _credentials_for(self, url: Parts) -> dict[str, str]:
        """For the seed's own origin, and for the same host when it moves up to https."""
        if url.host != self._seed.host or (url.scheme, self._seed.scheme) == ("http", "https"):
            return {}
        headers = {}
        if self._access.auth:
            headers["Authorization"] = "Basic " + b64encode(self._access.auth.encode()).decode()
        if self._access.cookie:
            headers["Cookie"] = self._access.cookie
        if self._access.header:
            name, _, value = self._access.header.partition(":")
            headers[name.strip()] = value.strip()
        return headers


async def _addresses_of(hostname: str) -> frozenset[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return frozenset()
    return frozenset(parse_address(str(address[0])) for *_, address in found)


@cache
def _tls(private_ca: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # some Python builds find no system certificates
    if private_ca:
        context.load_verify_locations(cadata=private_ca)
    return context
