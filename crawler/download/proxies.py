"""Which proxy the environment names for a URL."""

import re
from ipaddress import ip_address, ip_network
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from searchsite.text.urls import Parts

NEVER_PROXIED = ("localhost", "127.0.0.0/8", "::1")


def proxy_for(url: Parts, environment: dict[str, str]) -> str:
    """`environment` is from `urllib.request.getproxies_environment`. Empty means a direct connection."""
    if not (proxy := environment.get(url.scheme)):
        return ""
    exceptions = (*NEVER_PROXIED, *re.findall(r"[^\s,]+", environment.get("no", "")))
    if any(_matches(url, exception) for exception in exceptions):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def _matches(url: Parts, exception: str) -> bool:
    """urllib knows names and ports, but neither networks nor `*.`."""
    try:
        return ip_address(url.hostname) in ip_network(exception, strict=False)
    except ValueError:
        return bool(proxy_bypass_environment(url.host, {"no": exception.removeprefix("*.")}))
