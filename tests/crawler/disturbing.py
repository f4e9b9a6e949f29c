"""For tests that do something to a crawl while it runs, and compare what it leaves with an undisturbed one's."""

import random
import threading
from contextlib import closing, contextmanager, suppress

import psycopg2

from searchsite.corpus.models import Host, HostLink, Link, SiteUrl, Url, Word, WordUrl
from tests.support.web_server import moved

ANIMALS = ("otter", "seal", "walrus", "narwhal")


def tangle(site, pages=60):
    """Pages with many ways to each, a copy, a redirect and a broken link."""
    chance = random.Random(pages)
    for number in range(pages):
        below = range(3 * number + 1, min(3 * number + 4, pages))
        links = [f"/n/{each}" for each in (*below, *chance.sample(range(1, pages), 2))]
        links += {2: ["/copy"], 5: ["/old"], 7: ["/gone"]}.get(number, [])
        words = f"{ANIMALS[number % len(ANIMALS)]} " * chance.randint(1, 9)
        site.page(f"/n/{number}" if number else "/", words, links)
    site.answers |= {"/copy": site.answers["/n/9"], "/old": moved(f"/n/{pages - 1}")}


def stored_rows():
    """All that a crawl decides: states, ways, links, copies, counts and ranks."""
    return {
        "ways": set(SiteUrl.objects.values_list("url__address", "url__state", "depth", "parent_id", "queued", "lease")),
        "links": set(Link.objects.values_list("source_id", "target_id", "kind", "mentions")),
        "copies": set(Url.objects.exclude(target=None).values_list("address", "target__address")),
        "hosts": set(Host.objects.values_list("name", "pages", "links_in", "links_out", "hosts_in", "hosts_out")),
        "host links": set(HostLink.objects.values_list("source_id", "target_id", "links")),
        "words": set(Word.objects.values_list("text", "stale")),
        "ranks": set(WordUrl.objects.values_list("word_id", "url_id", "rank")),
    }


def contents_of(orbweave):
    orbweave.activate()
    searches = {word: orbweave.api("search", q=word, limit=50) for word in ANIMALS}
    return stored_rows() | {
        "results": {word: [each["url"] for each in found["results"]] for word, found in searches.items()},
        "pages": orbweave.api("stats")["pages"],
    }


def undisturbed(new_installation, site):
    orbweave = new_installation()
    orbweave.crawl(seeds=site.url())
    site.asked.clear()
    return contents_of(orbweave)


@contextmanager
def forced_deadlocks(database_url, at_most):
    """Takes the writers' locks in the wrong order: a site, and then the pages of whoever waits for it. Yields a list
    that gets an entry each time that PostgreSQL has had to abort that writer."""
    victims, done = [], threading.Event()

    def provoke(cursor):
        cursor.execute("SELECT 1 FROM corpus_site FOR NO KEY UPDATE")
        done.wait(0.1)
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE relation = 'corpus_page'::regclass"
            " AND mode = 'RowExclusiveLock' AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        )
        if cursor.fetchone()[0]:
            cursor.execute("SELECT 1 FROM corpus_url FOR NO KEY UPDATE")
            victims.append(1)

    def keep_provoking():
        with closing(psycopg2.connect(database_url, options="-c deadlock_timeout=60s -c lock_timeout=2s")) as session:
            while len(victims) < at_most and not done.wait(0.05):
                with suppress(psycopg2.errors.LockNotAvailable), session:
                    provoke(session.cursor())

    (thread := threading.Thread(target=keep_provoking)).start()
    try:
        yield victims
    finally:
        done.set()
        thread.join()


class Gate:
    """Lets a number of requests for the site's pages through, and holds the rest until it is opened."""

    def __init__(self, site, after):
        self._pages, self._changed = dict(site.answers), threading.Condition()
        self._left, self.holding = after, 0
        site.answers |= dict.fromkeys(self._pages, self._answer)

    def _answer(self, asked):
        with self._changed:
            self.holding += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._left > 0, timeout=120)
            self.holding, self._left = self.holding - 1, self._left - 1
        return self._pages[asked.path]

    def wait_until_holding(self, requests=1):
        with self._changed:
            assert self._changed.wait_for(lambda: self._left <= 0 and self.holding >= requests, timeout=90)

    def open(self, requests=10**6):
        with self._changed:
            self._left = requests
            self._changed.notify_all()
