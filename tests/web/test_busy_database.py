"""The site while the corpus's writer holds its lock, and while the database is away.

The lock is held until the test lets go, so a request that waited for it would hang.
"""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection, connections

from benchmarks.services import free_port
from searchsite.accounts.models import KeptResult, Search
from searchsite.corpus.db.locking import writing
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.process import deferred_writes
from searchsite.web.middleware.threads import THREADS
from tests.web.pages import idle_site, store_shore
from tests.web.visitors import PASSWORD, elements, main_text, operator, routes, signed_in, texts, visitor


@contextmanager
def writer(*, tables=""):
    """On PostgreSQL an import locks one row, and a restore every row: `tables` stands for that."""
    has_lock, may_end = threading.Event(), threading.Event()

    def hold():
        with writing():
            if tables and connection.vendor == "postgresql":
                connection.cursor().execute(f"LOCK TABLE {tables} IN EXCLUSIVE MODE")
            has_lock.set()
            return may_end.wait(60)

    with ThreadPoolExecutor(1) as pool:
        was_let_go = pool.submit(hold)
        has_lock.wait()
        try:
            yield
        finally:
            may_end.set()
            pool.submit(connections.close_all)
    assert was_let_go.result(), "a request waited for the writer"
    assert deferred_writes.flush(60) == 0


ALL_THAT_A_VISIT_WRITES = "auth_user, django_session, crawls_crawlrun, crawls_missedword, accounts_search"


def test_a_whole_visit_is_answered_at_once_and_written_afterwards(on_each_database):
    store_shore()
    idle_site()
    User.objects.create_user("ada", password=PASSWORD)
    dead = CrawlRun.objects.create(spider="ondemand", word="dugong", state="running")
    ada = visitor()

    with writer(tables=ALL_THAT_A_VISIT_WRITES):
        ada.post("/accounts/login/", {"username": "ada", "password": PASSWORD})
        page = ada.get("/search", {"q": "foresst walrus"})
        assert (texts(page, ".target"), "Sign out" in page.text) == (["kelp"], True)
        assert "Looking for “walrus”" in main_text(ada.get(elements(page, "#lookups")[0].attributes["data-live"]))
        asked = visitor().post("/api/lookups", {"word": "walrus"}).json()
        assert on_each_database.api(f"lookups/{asked['id']}")["state"] == "queued"
        for path in ("/healthz", "/watches", "/history", f"/api/lookups/{dead.public_id}"):
            assert ada.get(path).status_code == 200
        assert not Search.objects.exists()

    assert list(KeptResult.objects.values_list("search__query", "title")) == [("foresst walrus", "kelp")]
    assert set(MissedWord.objects.values_list("word", "times")) == {("foresst", 1), ("walrus", 1)}
    assert str(CrawlRun.objects.get(word="walrus").public_id) == asked["id"]
    assert (Session.objects.get().get_decoded()["_auth_user_id"], bool(User.objects.get().last_login)) == ("1", True)


def test_on_postgresql_an_import_defers_nothing(new_installation):
    new_installation("postgresql")
    idle_site()
    ada = signed_in()

    with writer():
        ada.get("/search", {"q": "walrus"})
        assert (Search.objects.count(), CrawlRun.objects.count(), MissedWord.objects.count()) == (1, 1, 1)


def test_deferred_writes_keep_their_order_and_signing_out_counts_at_once(orbweave):
    ada, same_cookie = signed_in(), visitor()
    same_cookie.cookies["sessionid"] = ada.cookies["sessionid"].value

    with writer():
        ada.get("/search", {"q": "otter"})
        assert "as soon as it is free" in main_text(ada.post("/history/delete", follow=True))
        ada.get("/search", {"q": "kelp"})
        ada.post("/accounts/logout/")
        assert same_cookie.get("/history").status_code == 302

    assert ([search.query for search in Search.objects.all()], Session.objects.count()) == (["kelp"], 0)


def test_a_deferred_search_is_not_given_to_whoever_has_the_id_after_a_restore(orbweave):
    ada = signed_in()

    with writer():
        deferred_writes.write_soon(lambda: User.objects.update(username="bob"))
        ada.get("/search", {"q": "otter"})

    assert not Search.objects.exists()


def test_forms_that_wait_for_the_writer_leave_threads_for_searches(orbweave):
    site, client = idle_site(), operator()
    client.get("/healthz")  # loads the middleware, which all threads then share

    def crawl():
        try:
            return client.post(f"/dashboard/sites/{site.id}/crawl").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(THREADS) as pool, writer():
        answers = as_completed([pool.submit(crawl) for _ in range(THREADS)])
        assert [next(answers).result() for _ in range(THREADS // 2)] == [503] * (THREADS // 2)

    assert {answer.result() for answer in answers} == {302}


@pytest.mark.parametrize("has_session", [False, True])
def test_with_the_database_away_no_route_gives_a_traceback(orbweave, new_installation, caplog, has_session):
    client = operator() if has_session else visitor()
    new_installation(None, DATABASE_URL=f"postgres://orbweave@127.0.0.1:{free_port()}/away")

    own = [route for route in routes() if not route.startswith("/admin/") or route == "/admin/"]
    statuses = {route: client.get(route, {"q": "otter", "url": "https://example.org/"}).status_code for route in own}

    assert {statuses[route] for route in ("/", "/search", "/words/", "/news/feed", "/api/search", "/healthz")} == {503}
    assert 500 not in statuses.values()
    assert texts(client.post("/accounts/login/", {"username": "ada", "password": "x"}), "h1") == [
        "Not available just now"
    ]
    assert [record for record in caplog.records if record.exc_info] == []
