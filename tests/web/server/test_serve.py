import os
import re
import signal
from contextlib import closing
from http.client import HTTPConnection

import pytest

from benchmarks.services import wait_for
from searchsite.config import read_config
from searchsite.corpus.models import Site
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from tests.web.pages import idle_site
from tests.web.visitors import operator, visitor


def fetch(installation, path, **headers):
    """No redirect is followed."""
    with closing(HTTPConnection(installation.origin.removeprefix("http://"))) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def processes_in_session(leader):
    def is_member(pid):
        try:
            with open(f"/proc/{pid}/stat") as file:
                state, _, _, session = file.read().rpartition(")")[2].split()[:4]
        except OSError:
            return False
        return int(session) == leader and state != "Z"

    return [pid for pid in os.listdir("/proc") if pid.isdigit() and is_member(pid)]


def test_a_port_in_use_ends_on_a_line_that_says_so(orbweave, site):
    ended = orbweave.manage("serve", "--port", site.host.partition(":")[2], status=1)

    assert "already in use" in ended.last_line
    assert "--port" in ended.last_line


def test_behind_a_proxy_that_ends_tls_it_answers_under_its_public_name_only(orbweave):
    orbweave.set(public_url="https://search.example.org").serve()

    status, description = fetch(orbweave, "/opensearch.xml", Host="search.example.org")

    assert (status, "https://search.example.org/search?q=" in description) == (200, True)
    status, refusal = fetch(orbweave, "/", Host="elsewhere.example")
    assert (status, "ORBWEAVE_ALLOWED_HOSTS" in refusal) == (400, True)


def test_behind_a_trusted_proxy_each_visitor_has_a_rate_of_their_own(orbweave):
    def look(word, *addresses):
        with closing(HTTPConnection(orbweave.origin.removeprefix("http://"))) as connection:
            connection.request("POST", f"/api/lookups?word={word}", headers={"X-Forwarded-For": ", ".join(addresses)})
            return connection.getresponse().status

    idle_site()
    orbweave.set(trusted_proxy="127.0.0.1", rate_limits="on").serve("--no-crawls", processes=2)

    # A proxy that appends leaves whatever the visitor wrote in front. Some add the port.
    statuses = [look(f"otter{number}", f"127.0.1.{number}", f"127.0.0.2:{number}") for number in range(11)]

    assert (statuses, look("walrus", "127.0.0.3")) == ([202] * 10 + [429], 202)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ORBWEAVE_TRUSTED_PROXY", "localhost"),
        ("ORBWEAVE_TRUSTED_PROXY", "127.0.0.0/8"),
        ("ORBWEAVE_PUBLIC_URL", "https://example.org/search?q="),
        ("ORBWEAVE_PUBLIC_URL", "https://["),
    ],
)
def test_a_proxy_setting_that_could_never_work_is_refused(name, value):
    with pytest.raises(InputError, match=name):
        read_config({name: value})


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="there is no /proc to list processes by")
def test_sigterm_ends_all_that_it_started(orbweave, site):
    site.tree(500, delay=0.2)
    server = orbweave.serve(site.url(), forked=False)
    wait_for(site.paths)
    assert len(processes_in_session(server.pid)) >= 3  # the server, the worker and the crawl

    server.send_signal(signal.SIGTERM)

    assert server.ended().status == 0
    wait_for(lambda: not processes_in_session(server.pid))
    assert not CrawlRun.objects.filter(state="running").exists()


def test_a_first_start_offers_the_admin_link_and_the_sample_until_a_real_site_is_added(orbweave, site):
    site.page("/", "A walrus.")
    server = orbweave.serve("--sample", forked=False)
    link = wait_for(lambda: re.search(r"http\S+(/setup/\S+)", server.output()[0]))
    wait_for(lambda: CrawlRun.objects.filter(state="done").exists())

    assert fetch(orbweave, "/healthz") == (200, "ok\n")
    assert visitor().get(link[1]).status_code == 200
    assert "/sample/animals/otter.html" in orbweave.search("otter")

    operator().post("/dashboard", {"seed": site.url(), "kind": "general", "scope": "path", "depth": 1, "pages": 9})

    wait_for(lambda: orbweave.search("otter walrus") == ["/"])
    assert [each.seed for each in Site.objects.all()] == [site.url()]
