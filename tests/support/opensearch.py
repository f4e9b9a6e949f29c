"""One OpenSearch for all the tests that need it."""

import itertools
import json
from urllib.request import Request, urlopen

import pytest

from benchmarks.opensearch_server import HOW_TO_INSTALL, OpenSearch, opensearch_home

ONE_SERVER = pytest.mark.xdist_group("opensearch")  # so that only one of the test processes starts it
QUICK_START = "-XX:TieredStopAtLevel=1"

_numbers = itertools.count()


@pytest.fixture(scope="session")
def opensearch():
    if not opensearch_home():
        pytest.skip(HOW_TO_INSTALL)
    server = OpenSearch(java_options=QUICK_START)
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
