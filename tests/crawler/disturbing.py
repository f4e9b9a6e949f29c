"""For tests that do something to a crawl while it runs, and compare what it leaves with an undisturbed one's."""

import random
import threading

from searchsite.corpus.models import SiteUrl, WordUrl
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


def contents_of(orbweave):
    """All that a crawl decides: states, ways, ranks and search results."""
    orbweave.activate()
    ways = SiteUrl.objects.values_list("url__address", "url__state", "depth", "parent_id", "queued", "lease")
    searches = {word: orbweave.api("search", q=word, limit=50) for word in ANIMALS}
    return {
        "ways": set(ways),
        "ranks": set(WordUrl.objects.values_list("word_id", "url_id", "rank")),
        "results": {word: [each["url"] for each in found["results"]] for word, found in searches.items()},
        "pages": orbweave.api("stats")["pages"],
    }


def undisturbed(new_installation, site):
    orbweave = new_installation()
    orbweave.crawl(seeds=site.url())
    site.asked.clear()
    return contents_of(orbweave)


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
