"""What meaning, and a filter for who is asking, add to a search at 100,000 generated pages on 50 sites.

The pages are written without a crawl. Queries go through the real model, but the pages' vectors are synthetic.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import mean, median

from benchmarks import generated, synthetic_vectors
from benchmarks.harness import forget_settings, verdict
from benchmarks.searching import p95
from searchsite.startup import load_django, open_database

SITES, QUERIES, WARM_UP = 50, 400, 30
RESTRICTED_EVERY = 2  # site


def store_pages(pages: int) -> None:
    from searchsite.corpus.db import bulk
    from searchsite.corpus.db.locking import writing
    from searchsite.corpus.models import Site
    from searchsite.corpus.states import State
    from searchsite.corpus.wordlists import dictionary
    from searchsite.corpus.writing.ingest import ingest
    from searchsite.corpus.writing.outcomes import Outcome
    from searchsite.corpus.writing.writer import PageWriter

    def outcome_of(seed: str, number: int) -> Outcome:
        return Outcome(f"{seed}{number}", State.INDEXED, status=200, document=generated.document(number))

    dictionary.load_list(["orbweave"])  # ranking every word would triple the time, and no search here needs it
    writer = PageWriter()
    for first in range(SITES):
        seed = f"https://site{first}.example.org/"
        with writing():
            site, is_new = Site.objects.get_or_create(seed=seed)
            for batch in bulk.batches(range(first, pages, SITES) if is_new else (), 500):
                ingest([replace(outcome_of(seed, number), site_id=site.id) for number in batch], writer)


def compare(searches: Mapping[str, Callable[[str], object]], queries: list[str]) -> dict[str, list[float]]:
    """Seconds of CPU. Each query runs in every way in turn, so that a slow minute weighs on all alike."""
    times: dict[str, list[float]] = {name: [] for name in searches}
    for number, query in enumerate(queries):
        for name, search in random.Random(number).sample(list(searches.items()), len(searches)):
            started = time.process_time()
            search(query)
            times[name] += [time.process_time() - started] * (number >= WARM_UP)
    for name, own in times.items():
        print(f"{name}: median {1000 * median(own):.1f} ms, p95 {p95(own):.1f} ms", flush=True)
    return times


def measure(pages: int) -> None:
    from searchsite.corpus.models import Site
    from searchsite.corpus.viewers import OPERATOR
    from searchsite.search import engine
    from searchsite.search.models import Vector
    from searchsite.search.refresh import refresh_all

    store_pages(pages)
    refresh_all()
    synthetic_vectors.embed()
    print(f"{engine.index_size():,} pages, {Vector.objects.count():,} vectors", flush=True)
    for site in Site.objects.order_by("id")[::RESTRICTED_EVERY]:
        site.visible = "staff"
        site.save()
    everything = partial(engine.search, viewer=OPERATOR)
    searches = {"by words": partial(everything, mode="words"), "with meaning": everything}
    searches |= {
        "by words, filtered": partial(engine.search, mode="words"),
        "with meaning, filtered": partial(engine.search),
    }
    times = compare(searches, generated.questions(WARM_UP + QUERIES))
    verdict("p95 with meaning less by words, in ms", p95(times["with meaning"]) - p95(times["by words"]), at_most=25)
    for name in ("by words", "with meaning"):
        verdict(f"Mean {name}, filtered against not", mean(times[f"{name}, filtered"]) / mean(times[name]), at_most=1.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--home", help="keep the pages in this folder, to use them again")
    options = parser.parse_args()
    with ExitStack() as stack:
        forget_settings()
        os.environ["ORBWEAVE_HOME"] = options.home or stack.enter_context(tempfile.TemporaryDirectory())
        load_django()
        open_database()
        measure(options.pages)


if __name__ == "__main__":
    main()
