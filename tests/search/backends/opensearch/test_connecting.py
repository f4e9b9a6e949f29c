"""The URL, TLS and credentials, and what everyone is told while OpenSearch is away."""

import ssl
from base64 import b64encode

import pytest
import trustme

from benchmarks.services import wait_for
from searchsite.errors import InputError
from searchsite.opensearch_address import Address, parse_address
from searchsite.search.backends import backend
from searchsite.search.backends.interface import IndexUnavailableError
from searchsite.search.indexing import indexer
from tests.search.backends.test_contract import ENTRIES, FIRST
from tests.support.corpus import store
from tests.support.opensearch import ONE_SERVER, Gateway
from tests.web.mcp.calls import call, text_of
from tests.web.visitors import operator, visitor


def test_what_the_url_may_say():
    assert parse_address("http://search:9200") == Address((("search", 9200),), "orbweave", False, None)
    address = parse_address("https://ada:p%2Fs@s:3c@one:9200,[::1]/docs/")
    assert address == Address((("one", 9200), ("[::1]", 443)), "docs", True, ("ada", "p/s@s:3c"))
    assert "s:3c" not in repr(address)


@pytest.mark.parametrize(
    "url", ["ada:s3cret@host", "http://ada:s3cret/x@host", "http://ada:s3cret", "http://h/s3cret.*"]
)
def test_a_wrong_url_is_named_and_not_quoted(url):
    with pytest.raises(InputError, match="OPENSEARCH_URL") as raised:
        parse_address(url)
    assert "s3cret" not in str(raised.value)


@ONE_SERVER
def test_a_private_authority_and_a_password(opensearch, in_opensearch, new_installation, tmp_path, caplog):
    authority, context, ca_file = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), tmp_path / "ca.pem"
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(ca_file)
    right = f"Basic {b64encode('ada:s3cret/é'.encode()).decode()}"
    name = in_opensearch["OPENSEARCH_URL"].rpartition("/")[2]

    def connect(password, host="127.0.0.1", ca_file=ca_file):
        url = f"https://ada:{password}@{host}:{gateway.server_port}/{name}"
        new_installation(None, OPENSEARCH_URL=url, ORBWEAVE_OPENSEARCH_CA_FILE=str(ca_file))
        return backend()

    def complaint(*arguments, **options):
        with pytest.raises(IndexUnavailableError) as raised:
            connect(*arguments, **options).position()
        return str(raised.value)

    with Gateway(opensearch, tls=context) as gateway:
        gateway.meddle = lambda request: request.headers["Authorization"] != right and (401, {"error": "no"})
        connect("s3cret%2Fé").rebuild(ENTRIES, FIRST)
        assert backend().reader().size == 7
        complaints = [complaint("s3cret"), complaint("s3cret%2Fé", ca_file=""), complaint("s3cret%2Fé", "localhost")]
    assert ["password" in complaints[0], *("certificate" in each for each in complaints[1:])] == [True] * 3
    assert "s3cret" not in f"{complaints} {caplog.text}"


@ONE_SERVER
def test_another_node_answers_for_one_that_is_away(opensearch, gateway, in_opensearch, new_installation):
    with Gateway(opensearch) as other:
        url = in_opensearch["OPENSEARCH_URL"].replace(gateway.node, f"{gateway.node},{other.node}")
        new_installation(None, OPENSEARCH_URL=url)
        backend().rebuild(ENTRIES, FIRST)
        gateway.is_away = True
        assert [backend().reader().size for _ in range(4)] == [7] * 4


@ONE_SERVER
def test_while_it_is_away_searches_say_so_and_crawls_go_on(gateway, in_opensearch, new_installation, site):
    in_opensearch["OPENSEARCH_URL"] = in_opensearch["OPENSEARCH_URL"].replace("//", "//ada:s3cret@")
    orbweave = new_installation(**in_opensearch)
    store({"/old": "<p>otter"})
    site.tree(5, "otter")
    staff, cause = operator(), "OpenSearch cannot be reached"
    gateway.is_away = True

    crawled, searched = orbweave.crawl(seeds=site.url()), orbweave.manage("search", "otter", status=1)
    assert (cause in crawled.err, cause in searched.last_line) == (True, True)
    assert [visitor().get(path).status_code for path in ("/search?q=otter", "/healthz", "/")] == [503, 503, 200]
    refused = visitor().get("/api/search?q=otter")
    assert (refused.status_code, cause in refused.json()["detail"]) == (503, True)
    told = call("search", query="otter")
    assert (told["isError"], cause in text_of(told)) == (True, True)
    assert cause in staff.get("/dashboard").text
    assert "orbweave_index_problem 1.0" in staff.get("/metrics").text
    site.page("/", "otter", ["/sea-lion"])
    site.page("/sea-lion", "a sea lion")
    assert "found 'sea lion' on 1" in orbweave.crawl("ondemand", word="sea lion").out
    server = orbweave.serve()

    gateway.is_away = False
    wait_for(indexer.is_current)
    assert (len(orbweave.search("otter")), visitor().get("/healthz").status_code) == (6, 200)
    assert orbweave.search('+"a sea lion"') == ["/sea-lion"]
    assert cause not in staff.get("/dashboard").text
    assert not (orbweave.home / "index").exists()
    said = f"{crawled} {searched} {server.output()}"
    assert ("s3cret" in said, "Traceback" in said) == (False, False)
