"""`serve` with several web processes. Stopping all but one of them decides which one answers."""

import json
import os
import re
import signal
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.test import override_settings
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.services import is_listening, wait_for
from searchsite.crawls.models import CrawlRun
from searchsite.search.models import QueryCount
from searchsite.web.server.supervisor import pause_before_restart
from tests.web.pages import idle_site, store_shore
from tests.web.server.test_serve import processes_in_session
from tests.web.test_busy_database import writer
from tests.web.visitors import PASSWORD

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc"), reason="there is no /proc to list processes by")

CSRF = "a" * 32


def command_line_of(pid):
    with suppress(OSError):  # it has just ended
        return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    return []


class Server:
    def __init__(self, installation):
        self.process = installation.serve("--no-crawls", processes=2, forked=False)
        self.address, self.cookies = installation.origin.removeprefix("http://"), {"csrftoken": CSRF}
        wait_for(lambda: len(self.web_processes()) == 2 and self.running(b"worker"))

    def running(self, command):
        pids = set(map(int, processes_in_session(self.process.pid))) - {self.process.pid}
        return sorted(pid for pid in pids if command in command_line_of(pid))

    def web_processes(self):
        return self.running(b"serve")

    @contextmanager
    def only(self, number):
        other = self.web_processes()[1 - number % 2]
        os.kill(other, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(other, signal.SIGCONT)

    def ask(self, number, path, **form):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"Cookie": cookies, "X-CSRFToken": CSRF, "Content-Type": "application/x-www-form-urlencoded"}
        with self.only(number), closing(HTTPConnection(self.address, timeout=60)) as connection:
            connection.request("POST" if form else "GET", path, urlencode(form), headers)
            response = connection.getresponse()
            if session := SimpleCookie("; ".join(response.headers.get_all("Set-Cookie", []))).get("sessionid"):
                self.cookies["sessionid"] = session.value or self.cookies["sessionid"]  # kept, as a thief would
            return response.status, response.read().decode()

    def sign_in(self, number):
        assert self.ask(number, "/accounts/login/", username="ada", password=PASSWORD)[0] == 302

    def searches(self, number):
        families = text_string_to_metric_families(self.ask(number, "/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        names = ("orbweave_searches_total", "orbweave_search_duration_seconds_count")
        return [sum(sample.value for sample in samples if sample.name == name) for name in names]


@pytest.fixture
def ada(orbweave):
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.PBKDF2PasswordHasher"]):
        return User.objects.create_user("ada", password=PASSWORD, is_staff=True)


def test_limits_and_metrics_span_the_processes_and_outlast_them(orbweave, ada):
    store_shore()
    idle_site()
    server = Server(orbweave.set(rate_limits="on"))
    server.sign_in(0)
    lookups = [server.ask(number, "/api/lookups", word=f"walrus{number}")[0] for number in range(12)]
    assert lookups == [202] * 10 + [429] * 2
    guesses = [server.ask(number, "/accounts/login/", username="bob", password="guess")[1] for number in range(6)]
    assert ["too many" in page.lower() for page in guesses] == [False] * 5 + [True]
    for number in range(3):
        server.ask(number, "/api/search?q=kelp")
    assert server.searches(0) == server.searches(1) == [3, 3]

    killed = server.web_processes()
    for pid in killed:
        os.kill(pid, signal.SIGKILL)

    wait_for(lambda: len(set(server.web_processes()) - set(killed)) == 2)
    assert (server.searches(0), server.ask(1, "/api/lookups", word="dugong")[0]) == ([3, 3], 429)
    assert len(server.running(b"worker")) == 1
    assert re.search("SIGKILL.*A web process has ended, and starts again", server.process.output()[1], re.DOTALL)


def test_a_lookup_is_known_to_every_process_and_counts_that_wait_are_written_on_a_stop(orbweave):
    store_shore()
    idle_site()
    server = Server(orbweave)

    first, second = (json.loads(server.ask(number, "/api/lookups", word="walrus")[1])["id"] for number in (0, 1))
    with writer():
        assert (first, server.ask(1, f"/api/lookups/{first}")[0]) == (second, 200)
        for number in range(4):
            server.ask(number, "/api/search?q=kelp")
        server.process.terminate()

    assert server.process.ended().status == 0
    assert (CrawlRun.objects.count(), QueryCount.objects.get().searches) == (1, 4)


def sockets_of(pid):
    return sum(
        str(link.resolve()).rpartition("/")[2].startswith("socket:") for link in Path(f"/proc/{pid}/fd").iterdir()
    )


def test_a_burst_of_connections_is_shared_and_no_process_outlives_a_killed_supervisor(orbweave):
    server = Server(orbweave)
    for number in range(2):
        server.ask(number, "/healthz")
    before = list(map(sockets_of, server.web_processes()))

    with ExitStack() as stack:
        connections = [stack.enter_context(closing(HTTPConnection(server.address))) for _ in range(40)]
        for connection in connections:
            connection.request("GET", "/static/web/icon.svg")
        assert {connection.getresponse().status for connection in connections} == {200}
        shares = [sockets_of(pid) - earlier for pid, earlier in zip(server.web_processes(), before, strict=True)]
        assert min(shares) >= 1, shares  # how even they are depends on the machine's load

        server.process.kill()

        wait_for(lambda: not processes_in_session(server.process.pid))
    assert not is_listening(int(server.address.partition(":")[2]))


def test_ctrl_c_ends_them_all_quietly(orbweave):
    server = Server(orbweave)
    server.ask(0, "/healthz")

    os.killpg(server.process.pid, signal.SIGINT)

    assert server.process.wait(60) == 0
    assert "web process" not in server.process.output()[1]
    wait_for(lambda: not processes_in_session(server.process.pid))


def test_the_worker_is_replaced_and_ctrl_c_lets_a_request_finish(orbweave, ada):
    server = Server(orbweave)
    server.sign_in(0)
    [killed] = server.running(b"worker")
    os.kill(killed, signal.SIGKILL)
    wait_for(lambda: set(server.running(b"worker")) - {killed})
    assert "The worker has ended, and starts again" in server.process.output()[1]

    with closing(HTTPConnection(server.address, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        with writer():  # so the form waits for its write
            headers = {"Cookie": f"csrftoken={CSRF}; sessionid={server.cookies['sessionid']}", "X-CSRFToken": CSRF}
            connection.request("POST", "/history/delete", headers=headers)
            os.killpg(server.process.pid, signal.SIGINT)
            wait_for(lambda: not is_listening(connection.port))
        assert connection.getresponse().status == 302

    assert server.process.wait(60) == 0


def test_a_process_that_keeps_dying_is_started_ever_more_slowly():
    pauses = [0]
    for seconds_alive in [0.1] * 8 + [3600]:
        pauses.append(pause_before_restart(pauses[-1], seconds_alive))

    assert pauses[1:] == [0.5, 1, 2, 4, 8, 16, 30, 30, 0.5]


def test_no_processes_is_refused(orbweave):
    assert "--processes must be from 1" in orbweave.manage("serve", "--processes", 0, status=2).last_line
