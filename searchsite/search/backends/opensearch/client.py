"""Requests to the cluster. Visitors read its errors, so they name a cause but no host, user or password."""

import logging
import os
import ssl
import time
from base64 import b64encode
from functools import lru_cache
from typing import Any

import opensearchpy
import orjson

from searchsite.config import config
from searchsite.errors import InputError
from searchsite.opensearch_address import Address
from searchsite.search.backends.interface import IndexUnavailableError

Json = dict[str, Any]

QUICK, SEARCHING, WRITING = 10, 30, 120  # seconds to wait for an answer
SECONDS_AFTER_A_TIMEOUT = 5  # requests then fail at once, or a frozen server would hold every thread
CONNECTIONS_A_NODE = 32
PASSING_STATUSES = (429, 500, 502, 503, 504)


class ClusterError(IndexUnavailableError):
    """`status` is HTTP's, or 0 if there was no answer. `kind` is OpenSearch's own name for the error."""

    def __init__(self, cause: str, status: int = 0, kind: str = "") -> None:
        super().__init__(f"The index is unavailable: OpenSearch {cause}.")
        self.status, self.kind = status, kind

    @property
    def may_pass(self) -> bool:
        return not self.status or self.status in PASSING_STATUSES


def refusal(status: int, error: object) -> ClusterError:
    """For an answer, or for one item of a batch."""
    kind = ""
    while isinstance(error, dict):
        kind = str(error.get("type", kind))
        error = error.get("caused_by") or next(iter(error.get("root_cause") or ()), None)
    if status == 401:
        return ClusterError("does not accept the user and password in OPENSEARCH_URL", status)
    if kind == "cluster_block_exception":
        return ClusterError("is blocked: it may be starting, or its disk may be full", status, kind)
    causes = {403: "does not permit that to the user in OPENSEARCH_URL", 429: "is overloaded"}
    return ClusterError(causes.get(status, f"answered {status} {kind}".strip()), status, kind)


class _Serializer(opensearchpy.JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return orjson.loads(s)
        except ValueError as error:
            raise opensearchpy.SerializationError(error) from None

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, bytes) else orjson.dumps(data)


class Client:
    def __init__(self, address: Address, ca_file: str) -> None:
        logging.getLogger("opensearch").setLevel(logging.CRITICAL)  # it logs a traceback for each failed request
        self.name = address.name
        self._silent_until = 0.0
        headers = {}
        if address.credentials:
            headers["authorization"] = f"Basic {b64encode(':'.join(address.credentials).encode()).decode()}"
        tls: Json = {"use_ssl": True, "ssl_context": _tls_context(ca_file)} if address.has_tls else {}
        self._transport = opensearchpy.Transport(
            [{"host": host, "port": port} for host, port in address.nodes],
            serializer=_Serializer(),
            headers=headers,
            pool_maxsize=CONNECTIONS_A_NODE,
            max_retries=len(address.nodes),  # each node, and once more for a connection that had gone stale
            retry_on_timeout=len(address.nodes) > 1,
            **tls,
        )

    def request(
        self, method: str, path: str, body: Json | bytes | None = None, *, seconds: float = QUICK, **parameters: object
    ) -> Json:
        if time.monotonic() < self._silent_until:
            raise ClusterError("does not answer in time")
        texts = {name: str(value).lower() if isinstance(value, bool) else value for name, value in parameters.items()}
        try:
            answer = self._transport.perform_request(method, path, texts, body, timeout=seconds)
        except opensearchpy.ConnectionTimeout:
            self._silent_until = time.monotonic() + SECONDS_AFTER_A_TIMEOUT
            raise ClusterError("does not answer in time") from None
        except opensearchpy.SSLError:
            raise ClusterError("has no TLS certificate that is trusted: see ORBWEAVE_OPENSEARCH_CA_FILE") from None
        except opensearchpy.ConnectionError:
            raise ClusterError("cannot be reached") from None
        except opensearchpy.TransportError as error:
            raise refusal(int(error.status_code), isinstance(error.info, dict) and error.info.get("error")) from None
        except opensearchpy.SerializationError:
            answer = None
        if not isinstance(answer, dict):
            raise ClusterError("is not what answers at OPENSEARCH_URL")
        return answer


def _tls_context(ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError:
        raise InputError(f"ORBWEAVE_OPENSEARCH_CA_FILE: {ca_file} is no readable file of PEM certificates") from None


def lines(*values: Json) -> bytes:
    """The body of a batch."""
    return b"".join(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) for value in values)


def client_for(address: Address) -> Client:
    return _client(address, config().opensearch_ca_file, os.getpid())


@lru_cache(maxsize=1)
def _client(address: Address, ca_file: str, pid: int) -> Client:
    """A forked process must not share its parent's connections."""
    return Client(address, ca_file)
