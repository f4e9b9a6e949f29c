"""The connections made for one seed's host. They are never shared, so no site inherits another's permissions."""

import asyncio
import re
import socket
import ssl
import time
from functools import cache, partial
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import certifi
from multidict import CIMultiDict
from yarl import URL

from crawler.download.credentials import has_credentials, is_same_site, usable
from crawler.download.lenient import LenientConnector
from searchsite.config import config
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.sites.credentials import headers_for
from searchsite.text.urls import Parts, parts_of
from searchsite.text.urls.addresses import Address, is_public, may_connect, parse_address

SECONDS_BETWEEN_LOOKUPS = 600
MAX_HEADER_BYTES = 65_536
MAX_HEADERS = 300
NEVER_PROXIED = ("localhost", "127.0.0.0/8", "::1")


class PrivateAddressError(OSError):
    def __init__(self) -> None:
        super().__init__("refused: it is at a private address, which ORBWEAVE_ALLOWED_NETWORKS does not allow")


class Client:
    def __init__(self, seed: Parts, credentials: Credentials) -> None:
        self._seed, self._access = seed, usable(credentials)
        self._credentials = headers_for(self._access)
        self._own: frozenset[Address] = frozenset()
        self._looked_up_at = -float("inf")
        self._looking_up = asyncio.Lock()
        self._environment = getproxies_environment()
        self._sessions: dict[tuple[bool, bool, bool], aiohttp.ClientSession] = {}
        self._jars: dict[bool, aiohttp.CookieJar] = {}

    async def request(
        self, method: str, url: str, headers: dict[str, str], body: bytes, *, lenient: bool, signing_in: bool
    ) -> aiohttp.ClientResponse:
        """The answer's body stays compressed, and `lenient` repairs its headers. A request that is `signing_in` shares
        the cookies of the site's session, even if it goes to another host."""
        parts, is_https = parts_of(url), url.startswith("https:")
        await self._know_own_addresses()
        if proxy := self._access.proxy or proxy_for(parts, self._environment):
            # The proxy opens the connection, so the best that can be done is to ask first.
            self._check(await _addresses_of(parts.hostname))
        is_own = is_same_site(parts, self._seed)
        credentials = self._credentials if is_own else {}
        signed_in = signing_in or (is_own and has_credentials(self._access))
        sent = CIMultiDict(headers)
        of_scripts = sent.pop("Cookie", "")
        sent.update(credentials)
        return await self._session(proxied=bool(proxy), signed_in=signed_in, lenient=lenient).request(
            method, URL(url, encoded=True), headers=sent, data=body or None, proxy=proxy or None,
            allow_redirects=False, auto_decompress=False, ssl=_tls(self._access.ca) if is_https else True,
            middlewares=(partial(_with_cookies, of_scripts),) if of_scripts else None,
        )  # fmt: skip

    def cookies_for_scripts(self, url: str) -> list[str]:
        """Set-Cookie headers for those that the client would send there, and that are not HttpOnly."""
        signed_in = is_same_site(parts_of(url), self._seed) and has_credentials(self._access)
        if not (jar := self._jars.get(signed_in)):
            return []
        sent = {(name, cookie.value) for name, cookie in jar.filter_cookies(URL(url, encoded=True)).items()}
        hidden = {cookie.key for cookie in jar if cookie["httponly"]}
        readable = (cookie for cookie in jar if (cookie.key, cookie.value) in sent and cookie.key not in hidden)
        return [cookie.OutputString(["path", "secure"]) for cookie in readable]

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, *, proxied: bool, signed_in: bool, lenient: bool) -> aiohttp.ClientSession:
        """Cookies ignore ports, so those set under credentials have their own jar, which no other port sees."""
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
        """The address is checked here, after DNS, so that DNS rebinding cannot get round the check."""
        family, kind, protocol, _, address = target
        self._check(frozenset([parse_address(address[0])]))
        return socket.socket(family, kind, protocol)

    def _check(self, addresses: frozenset[Address]) -> None:
        if not all(may_connect(address, self._own, config().allowed_networks) for address in addresses):
            raise PrivateAddressError

    async def _know_own_addresses(self) -> None:
        """A private seed is looked up again, since its server may move. A public one is not: it must stay public."""
        async with self._looking_up:
            if time.monotonic() - self._looked_up_at > SECONDS_BETWEEN_LOOKUPS or not self._own:
                if not self._own or not all(map(is_public, self._own)):
                    self._own = await _addresses_of(self._seed.hostname) or self._own
                self._looked_up_at = time.monotonic()


async def _with_cookies(
    cookies: str, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """They replace the jar's and the credentials' of the same names, and are sent as they were written."""
    names = {cookie.partition("=")[0] for cookie in cookies.split("; ")}
    others = (each for each in request.headers.get("Cookie", "").split("; ") if each.partition("=")[0] not in names)
    request.headers["Cookie"] = "; ".join([*filter(None, others), cookies])
    return await send(request)


async def _addresses_of(hostname: str) -> frozenset[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return frozenset()
    return frozenset(parse_address(str(address[0])) for *_, address in found)


@cache
def _tls(private_ca: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # As in a browser, an intermediate certificate may be the trusted one, and a home-made root may lack extensions.
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    context.load_verify_locations(certifi.where())  # some Python builds find no system certificates
    if private_ca:
        context.load_verify_locations(cadata=private_ca)
    return context


def proxy_for(url: Parts, environment: dict[str, str]) -> str:
    """The proxy that the environment names for a URL.

    `environment` is from `urllib.request.getproxies_environment`. Empty means a direct connection.
    """
    if not (proxy := environment.get(url.scheme)):
        return ""
    exceptions = (*NEVER_PROXIED, *re.findall(r"[^\s,]+", environment.get("no", "")))
    if any(_is_excepted(url, exception) for exception in exceptions):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_excepted(url: Parts, exception: str) -> bool:
    """urllib knows names and ports, but neither networks nor `*.`."""
    try:
        return ip_address(url.hostname) in ip_network(exception, strict=False)
    except ValueError:
        return bool(proxy_bypass_environment(url.host, {"no": exception.removeprefix("*.")}))
