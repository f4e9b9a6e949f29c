"""Each call to a back end may be a request over a network, so their number must not grow with the query."""

import pytest

from searchsite.search import engine
from searchsite.search.backends.embedded import backend
from searchsite.search.backends.embedded.reader import EmbeddedReader
from searchsite.search.backends.interface import Reader
from searchsite.search.results.similar import similar_to
from tests.support.corpus import ORIGIN

WORDS = "gazelle impala okapi tapir walrus narwhal pangolin wombat"
PAGES = {f"/{n}": {"body": WORDS} for n in range(30)}
JOBS = {
    "a word": lambda: engine.search("gazelle", facets=True).results,
    "many words": lambda: engine.search(WORDS, facets=True).results,
    "typos": lambda: engine.search("gazele impaala pangollin").corrected,
    "by hits": lambda: engine.search(WORDS, sort="hits").results,
    "a suggestion": lambda: engine.suggest("okapi pang"),
    "similar pages": lambda: similar_to(f"{ORIGIN}/1"),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_makes_a_handful_of_calls(library, monkeypatch, job):
    """With the index not yet open, whichever test ran before: the first job on it makes one call more."""
    monkeypatch.setattr(backend, "_opened", None)
    calls = []
    for name in Reader.__abstractmethods__:
        if callable(method := getattr(EmbeddedReader, name)):
            monkeypatch.setattr(EmbeddedReader, name, lambda *a, m=method: calls.append(m.__name__) or m(*a))
    assert JOBS[job]()
    assert 0 < len(calls) <= 12, calls
