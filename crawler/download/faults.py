"""Why a request got no answer, in plain words. No message quotes a library's, which may hold a proxy's password."""

import errno
import socket
import ssl

import aiohttp

from crawler.download.packing import CompressionError
from crawler.runtime.faults import NoAnswer
from searchsite.corpus.states import State
from searchsite.reasons import Reason

NOT_HTTP = "the answer is not valid HTTP"


class PrivateAddressError(OSError):
    def __init__(self) -> None:
        super().__init__("refused: it is at a private address, which ORBWEAVE_ALLOWED_NETWORKS does not allow")


def explain(error: Exception, timeout: float) -> NoAnswer:
    cause = getattr(error, "os_error", error) if not isinstance(error, aiohttp.ClientSSLError) else error
    if isinstance(cause, PrivateAddressError):
        return NoAnswer(str(cause), State.SKIPPED, code=Reason.PRIVATE_ADDRESS)
    if isinstance(error, CompressionError):
        return NoAnswer("its compression is damaged", worth_retrying=True, code=Reason.BAD_COMPRESSION)
    if isinstance(error, TimeoutError):
        return NoAnswer(f"timed out: no whole answer within {timeout:g} seconds", timed_out=True, code=Reason.TIMEOUT)
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return NoAnswer("the proxy cannot be reached, or refused the request", code=Reason.PROXY)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        detail = getattr(error.certificate_error, "verify_message", "it is not valid")
        return NoAnswer(f"its TLS certificate was refused: {detail}", code=Reason.CERTIFICATE)
    if isinstance(cause, ssl.SSLError):
        return NoAnswer("the TLS handshake failed", code=Reason.TLS)
    if isinstance(cause, socket.gaierror) or isinstance(error, aiohttp.ClientConnectorDNSError):
        is_temporary = getattr(cause, "errno", 0) == socket.EAI_AGAIN
        return NoAnswer("its host name is unknown (DNS)", worth_retrying=is_temporary, code=Reason.DNS)
    if isinstance(error, aiohttp.ClientConnectorError):
        refused = error.errno in (errno.ECONNREFUSED, None)
        return NoAnswer("the connection was refused" if refused else "the host is unreachable", worth_retrying=True)
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.InvalidURL | ValueError):
        return NoAnswer(NOT_HTTP, code=Reason.NOT_HTTP)
    return NoAnswer("the connection broke off", worth_retrying=True)
