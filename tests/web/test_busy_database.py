"""The site while the corpus's writer holds its lock, and while the database is away.

The lock is held until the test lets go, so a request that waited for it would hang.
"""

import io
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from urllib.request import Request, urlopen

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection, connections

from benchmarks.services import free_port, wait_for
from searchsite.accounts.models import KeptResult, Search
from searchsite.accounts.sessions import SessionStore
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Url
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.process import deferred_writes, durable_writes, write_turns
from searchsite.process.durable_writes import FOLDER, DurableWrites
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
    dead = CrawlRun.objects.create(spider="ondemand", word="dugong", state="running")
    ada = signed_in()

    with writer(tables=ALL_THAT_A_VISIT_WRITES):
        page = ada.get("/search", {"q": "foresst walrus"})
        assert (texts(page, ".target"), "Sign out" in page.text) == (["kelp"], True)
        assert "Looking for “walrus”" in main_text(ada.get(elements(page, "#lookups")[0].attributes["data-live"]))
        for path in ("/healthz", "/watches", "/history", f"/api/lookups/{dead.public_id}"):
            assert ada.get(path).status_code == 200
        assert not Search.objects.exists()

    assert list(KeptResult.objects.values_list("search__query", "title")) == [("foresst walrus", "kelp")]
    assert set(MissedWord.objects.values_list("word", "times")) == {("foresst", 1), ("walrus", 1)}
    assert CrawlRun.objects.get(word="walrus").state == "queued"
    assert list((on_each_database.home / FOLDER).iterdir()) == []


def test_on_postgresql_an_import_defers_nothing(new_installation):
    new_installation("postgresql")
    idle_site()
    ada = signed_in()

    with writer():
        ada.get("/search", {"q": "walrus"})
        assert (Search.objects.count(), CrawlRun.objects.count(), MissedWord.objects.count()) == (1, 1, 1)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(write_turns, "SECONDS_TO_WAIT", 0.01)


def test_a_change_that_cannot_be_stored_is_refused_and_never_made(on_each_database, impatient):
    def everything():
        return [list(model.objects.values()) for model in (*apps.get_app_config("accounts").get_models(), *others)]

    others = (User, Session, CrawlRun)
    on_each_database.set(signup="on", rate_limits="on")
    store_shore()
    idle_site()
    ada = signed_in(password=PASSWORD)
    ada.get("/search", {"q": "otter"})
    ada.post("/watches", {"q": "otter"})
    ada.post("/accounts/tokens/")
    new = "high water at six"
    sign_in = {"username": "ada", "password": PASSWORD}
    forms = {
        "/accounts/logout/": {},
        "/accounts/password/": {"old_password": PASSWORD, "new_password1": new, "new_password2": new},
        "/accounts/signup/": {"username": "bob", "password1": new, "password2": new},
        "/accounts/tokens/": {},
        "/accounts/tokens/1/revoke": {},
        "/history/1/delete": {},
        "/history/delete": {},
        "/history/keep": {},
        "/history/save": {"q": "otter", "url": KeptResult.objects.first().url},
        "/history/import": {"file": io.BytesIO(b"<history/>")},
        "/preferences": {"theme": "dark", "density": "compact", "per_page": 20},
        "/watches": {"q": "kelp"},
        "/watches/1/delete": {},
        "/watches/feed": {},
        "/lookups": {"q": "walrus"},
        "/api/lookups": {"word": "dugong"},
    }
    before = everything()

    with writer(tables=ALL_THAT_A_VISIT_WRITES):
        answers = [ada.post(address, fields) for address, fields in forms.items()]
        answers += [visitor().post("/accounts/login/", sign_in) for _ in range(6)]  # more than may fail
        assert "Sign out" in ada.get("/history").text

    for answer in answers:
        refusal = answer.status_code, answer.get("Retry-After"), "Nothing was changed" in answer.text
        assert refusal == (503, "10", True), answer.request["PATH_INFO"]
    assert "you are still signed in" in answers[0].text
    assert everything() == before
    assert visitor().post("/accounts/login/", sign_in).status_code == 302


def test_a_refusal_does_not_deny_what_was_stored_before_it(orbweave, monkeypatch):
    def fail(*_, **__):
        raise OperationalError

    orbweave.set(signup="on")
    monkeypatch.setattr(SessionStore, "save", fail)

    answer = visitor().post("/accounts/signup/", {"username": "bob", "password1": PASSWORD, "password2": PASSWORD})

    assert (answer.status_code, "may be unfinished" in answer.text, User.objects.count()) == (503, True, 1)


def test_a_search_with_a_session_from_before_a_new_password_does_not_wait(orbweave):
    ada = signed_in()
    User.objects.update(password="another")

    with writer():
        assert "Sign in" in ada.get("/search", {"q": "otter"}).text

    assert not Session.objects.exists()


def test_history_and_a_proxys_groups_survive_a_kill_while_the_database_is_locked(orbweave):
    def get(path, groups):
        asked = Request(orbweave.origin + path, headers={"X-User": "ada", "X-Groups": groups})
        with urlopen(asked) as answer:
            return answer.read().decode()

    store_shore()
    orbweave.set(trusted_proxy="127.0.0.1", user_header="X-User", groups_header="X-Groups")
    server = orbweave.serve("--no-crawls")
    get("/", "hr")

    with writer():
        get("/search?q=otter", "sales")
        server.kill_group()
    orbweave.serve("--no-crawls")
    urlopen(f"{orbweave.origin}/help").close()

    wait_for(lambda: not any((orbweave.home / FOLDER).iterdir()))
    assert list(User.objects.values_list("groups__name", "searches__query")) == [("sales", "otter")]
    assert KeptResult.objects.count() == 2


@pytest.mark.parametrize(
    ("forms", "left"),
    [
        ([("/history/delete", {})], []),
        ([("/history/keep", {}), ("/history/keep", {"keep": "on"})], ["otter"]),
        ([("/history/1/delete", {})], ["kelp"]),
    ],
)
def test_a_search_that_waited_does_not_undo_what_the_user_did_later(orbweave, monkeypatch, forms, left):
    ada = signed_in()
    ada.get("/search", {"q": "otter"})
    with monkeypatch.context() as killed:
        killed.setattr(DurableWrites, "write_soon", lambda *_: None)
        ada.get("/search", {"q": "otter"})
        ada.get("/search", {"q": "kelp"})
    elsewhere = shutil.copytree(orbweave.home / FOLDER, orbweave.folder / "another machine")

    for address, fields in forms:
        ada.post(address, fields)
    shutil.copytree(elsewhere, orbweave.home / FOLDER, dirs_exist_ok=True)
    durable_writes.resume()

    wait_for(lambda: not any((orbweave.home / FOLDER).iterdir()))
    assert [search.query for search in Search.objects.all()] == left


def test_a_search_that_waited_keeps_no_title_of_a_page_that_was_removed_meanwhile(orbweave):
    store_shore()
    ada = signed_in()

    with writer():
        deferred_writes.write_soon(lambda: Url.objects.filter(title="kelp").update(state="hidden"))
        ada.get("/search", {"q": "otter"})

    assert [result.title for result in KeptResult.objects.all()] == ["otter"]


def test_a_form_gets_its_turn_between_a_jobs_transactions(orbweave):
    ada, has_begun, may_end = signed_in(), threading.Event(), threading.Event()

    def write_batch_after_batch():
        with closing(connection):
            while not may_end.is_set():
                with writing():
                    has_begun.set()
                    may_end.wait(0.2)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(write_batch_after_batch)
        has_begun.wait()
        statuses = [ada.post("/history/keep").status_code for _ in range(3)]
        may_end.set()

    assert statuses == [302] * 3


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
