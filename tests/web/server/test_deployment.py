"""What stands around the site: Compose, PgBouncer, load balancers, and clients that send too much."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import feedparser
import pytest
import yaml
from django.db import close_old_connections, connection

from benchmarks.services import QUIET, free_port, is_listening, wait_for
from searchsite import VERSION
from searchsite.config import ROOT, Config
from searchsite.crawls.models import PushToken
from searchsite.web.middleware import body_limits
from tests.web.pages import idle_site, owners_file, store_shore
from tests.web.visitors import body_of, signed_in, visitor

NOT_FOR_A_CONTAINER = {"ORBWEAVE_HOME", "ORBWEAVE_PUSH_TOKEN"}
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def test_compose_passes_on_every_setting():
    documented = re.findall(r"^\| `(ORBWEAVE_\w+)`", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    settings = {*documented, *(f"ORBWEAVE_{name.upper()}" for name in Config.__dataclass_fields__)}
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]

    for service in (services[name] for name in ("web", "worker", "migrate")):
        assert settings - NOT_FOR_A_CONTAINER - service["environment"].keys() == set()
        assert service["env_file"][0]["path"] == ".env"  # for names that the operator chooses


def test_compose_names_its_volumes_and_trusts_the_gateway_that_it_fixes():
    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    [network] = compose["networks"]["default"]["ipam"]["config"]
    web = compose["services"]["web"]

    assert web["environment"]["ORBWEAVE_TRUSTED_PROXY"] == f"${{ORBWEAVE_TRUSTED_PROXY:-{network['gateway']}}}"
    assert all(port.startswith("127.0.0.1:") for port in web["ports"])
    for path in re.findall(r"^VOLUME (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        for service in (compose["services"][name] for name in ("web", "worker", "migrate")):
            assert {f"{name}:{path}" for name in compose["volumes"]} & set(service["volumes"])


def test_the_version_is_orbweaves(orbweave):
    assert orbweave.manage("--version").out.strip() == VERSION


def test_each_filtered_news_feed_has_an_id_and_an_address_of_its_own(orbweave):
    feed = feedparser.parse(visitor().get("/news/feed", {"q": "seal", "after": "2025-03-01", "page": 2}).content).feed

    assert feed.id == "http://localhost/news?q=seal&after=2025-03-01"
    assert "http://localhost/news/feed?q=seal&after=2025-03-01" in [link.href for link in feed.links]


def test_the_server_answers_health_checks_by_any_name_and_refuses_large_bodies_unread(orbweave):
    def ask(path, body=None, **headers):
        with closing(HTTPConnection(orbweave.origin.removeprefix("http://"), timeout=60)) as client:
            method = "POST" if body or "Content-Length" in headers else "GET"
            client.request(method, path, body, {"Host": "search.example.org"} | headers)
            return client.getresponse()

    token = PushToken(site=idle_site("https://example.org/", kind="owner"))
    bearer = {"Authorization": f"Bearer {token.new_secret()}"}
    token.save()
    orbweave.set(public_url="https://search.example.org", login_required="on").serve("--no-crawls", processes=2)

    assert ask(f"/accounts/login/?next=/search?q={'%E5%9B%BE' * 2000}").status == 200
    assert [ask(path, Host="192.0.2.7:8000").status for path in ("/healthz", "/")] == [200, 400]
    assert ask("/accounts/login/").headers["Strict-Transport-Security"] == "max-age=31536000"

    announced = {"Content-Length": str(400 * 2**20)}  # and never sent
    paths = ["/search", "/nothing", "/accounts/login/", "/api/lookups", "/history/import"]
    assert {ask(path, **announced).status for path in paths} == {413}
    assert ask("/api/sites/push", Authorization="Bearer wrong", Expect="100-continue", **announced).status == 401
    assert ask("/api/sites/push", **bearer, **{"Content-Length": str(501 * 2**20)}).status == 413
    endless_chunk = b"fffffff\r\n" + b"x" * (body_limits.DEFAULT + 1)
    assert ask("/search", endless_chunk, **{"Transfer-Encoding": "chunked"}).status == 413

    large = owners_file("https://example.org/", {"otter": {}}).replace(b"}", b" " * body_limits.DEFAULT + b"}", 1)
    assert [ask("/api/sites/push", body, **bearer).status for body in (large, iter([large]))] == [200, 200]


@pytest.fixture
def behind_pgbouncer(request, new_installation, postgres):
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    installation, port = new_installation("postgresql"), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text('"orbweave" ""')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n"
            # So that whatever counts on keeping its server connection fails every time, not now and then.
            f"pool_mode = {request.param}\nserver_reset_query_always = 1\n"
        )
        for file in folder.iterdir():
            file.chmod(0o644)
        with subprocess.Popen([PGBOUNCER, "ini"], cwd=folder, user=None if os.geteuid() else "nobody", **QUIET) as pool:
            try:
                wait_for(lambda: is_listening(port))
                direct = installation.environment["DATABASE_URL"]
                installation.environment["DATABASE_URL"] = direct.replace(f":{postgres.port}/", f":{port}/")
                yield installation.activate()
            finally:
                pool.terminate()


@pytest.mark.parametrize("behind_pgbouncer", ["session", "transaction"], indirect=True)
def test_a_crawl_a_search_and_an_export_work_through_pgbouncer(behind_pgbouncer, site):
    site.page("/", "A walrus.")
    behind_pgbouncer.crawl(seeds=site.url())
    ada = signed_in()

    ada.get("/search", {"q": "walrus"})

    assert site.url() in body_of(ada.get("/history/export"))


@pytest.mark.parametrize("behind_pgbouncer", ["session"], indirect=True)
def test_more_threads_than_pgbouncer_has_connections_all_get_their_answers(behind_pgbouncer):
    def search(number):
        with closing(HTTPConnection(behind_pgbouncer.origin.removeprefix("http://"), timeout=30)) as client:
            client.request("GET", f"/api/search?q=otter+{number}")
            with suppress(TimeoutError):
                return client.getresponse().status

    store_shore()
    behind_pgbouncer.serve(processes=3)

    with ThreadPoolExecutor(56) as pool:
        assert Counter(pool.map(search, range(56))) == {200: 56}


def test_without_a_pooler_a_connection_is_kept_between_requests(new_installation):
    new_installation("postgresql")
    connection.settings_dict["CONN_MAX_AGE"] = None
    connection.connect()

    close_old_connections()

    assert connection.connection is not None


def test_a_connection_to_postgresql_is_tuned(new_installation):
    new_installation("postgresql")

    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('jit'), current_setting('tcp_keepalives_idle')")
        assert cursor.fetchone() == ("off", "10")
        cursor.execute("SHOW tcp_user_timeout")
        assert cursor.fetchone() == ("20000",)
