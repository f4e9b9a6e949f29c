"""One OpenSearch for all the tests that need it, a gateway before it that can fail, and PostgreSQL with pgvector."""

import itertools
import json
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

import psycopg2
import pytest
from django.db import connections

from benchmarks.opensearch_server import HOW_TO_INSTALL, OpenSearch, opensearch_home, pgvector_programs
from tests.support.fixtures import start_postgres
from tests.support.scratch import scratch_folder

ONE_SERVER = pytest.mark.xdist_group("opensearch")  # so that only one of the test processes starts it
QUICK_START = (
    "-XX:TieredStopAtLevel=1 -XX:-UseG1GC -XX:+UseSerialGC -XX:-AlwaysPreTouch "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)

_numbers = itertools.count()


@pytest.fixture(scope="session")
def opensearch():
    if not opensearch_home():
        pytest.skip(HOW_TO_INSTALL)
    server = OpenSearch(java_options=QUICK_START, inside=scratch_folder())
    yield server
    server.close()


@pytest.fixture
def in_opensearch(opensearch):
    """The environment of an installation with an index of its own there, in two shards."""
    name = f"test-{next(_numbers)}"
    yield {"OPENSEARCH_URL": f"{opensearch.url}/{name}", "ORBWEAVE_OPENSEARCH_SHARDS": "2"}
    ask(opensearch, "DELETE", f"/{name}.*")


def ask(server, method, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(server.url + path, data, {"Content-Type": "application/json"}, method=method)) as answer:
        return json.load(answer)


class Gateway(ThreadingHTTPServer):
    """Passes requests on. `meddle` may answer one itself, with a status and a body."""

    def __init__(self, opensearch, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._port, self.is_away = opensearch.port, False
        self.meddle = lambda request: None
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.node = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def pass_on(self, request, body):
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.request(request.command, request.path, body or None, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        return answer.status, json.load(answer)

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.is_away:
            return
        status, answer = self.server.meddle(self) or self.server.pass_on(self, self.body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def gateway(opensearch, in_opensearch):
    """`in_opensearch` then leads through it."""
    with Gateway(opensearch) as server:
        in_opensearch["OPENSEARCH_URL"] = in_opensearch["OPENSEARCH_URL"].replace(
            opensearch.url, f"http://{server.node}"
        )
        yield server


@pytest.fixture
def pgvector():
    if not (programs := pgvector_programs()):
        pytest.skip("PostgreSQL's initdb is not installed")
    server = start_postgres(programs)
    try:
        try:
            server.execute("BEGIN; CREATE EXTENSION vector; ROLLBACK")
        except psycopg2.Error:
            pytest.skip("this needs pgvector: install it as .ci/run does")
        yield server
    finally:
        connections.close_all()
        server.close()
