"""What sources cost: a pass over an unchanged folder, pushing in bulk, and a search among documents with readers."""

import argparse
import os
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import generated
from benchmarks.harness import Installation, forget_settings, serve, verdict
from benchmarks.large_search import WARM_UP, compare
from benchmarks.pushing import push_in_bulk
from benchmarks.searching import p95
from searchsite.startup import load_django, open_database

GROUPS, OWN_GROUPS, MOST_READERS, QUERIES = 5000, 200, 3, 300


def unchanged_folder(files: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Installation() as installation:
        for number in range(files):
            (path := Path(folder, f"{number % 20}/{number % 23}/{number}.md")).parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n\n".join([f"# {generated.title(number)}", *generated.paragraphs(number)]))
        first, second = installation.crawl(seeds=folder), installation.crawl()
        print(f"{installation.pages_indexed():,} files: {first.cpu:.1f} s of CPU, then {second.cpu:.1f} s")
    verdict("An unchanged folder against its first reading", second.cpu / first.cpu, at_most=0.05)


def bulk_push(pages: int) -> None:
    """Both end when the last page can be found. The server's start is left out, with that of its worker."""
    site = generated.GeneratedSite(pages)
    bodies = {path: site.page_at(path) or b"" for path in site.paths()}
    with Installation() as crawled, serve(bodies.get) as served:
        crawl = crawled.crawl(seeds=served.url(site.front), scope="host").cpu
    with Installation() as pushed:
        lines = ({"key": key[1:], "url": served.url(key), "html": bodies[key].decode()} for key in bodies)
        push = push_in_bulk(pushed, lines).cpu
    print(f"CPU a document: {1000 * push / pages:.1f} ms pushed, {1000 * crawl / pages:.1f} ms crawled")
    verdict("Pushing against crawling", push / crawl, at_most=1)


def readers(documents: int) -> None:
    """Each document has one to three groups, so the viewer sees about 8% of them."""
    from searchsite.corpus.db import bulk
    from searchsite.corpus.db.locking import writing
    from searchsite.corpus.models import Site
    from searchsite.corpus.states import State
    from searchsite.corpus.viewers import OPERATOR, Viewer
    from searchsite.corpus.wordlists import dictionary
    from searchsite.corpus.writing.outcomes import Outcome
    from searchsite.search import engine
    from searchsite.search.refresh import refresh_all
    from searchsite.sources.documents import address_of
    from searchsite.sources.storing import store

    def outcome_of(number: int) -> Outcome:
        chance = random.Random(f"readers {number}")
        groups = [f"group:{each}" for each in chance.sample(range(GROUPS), chance.randint(1, MOST_READERS))]
        address, document = address_of(site, str(number)), generated.document(number)
        return Outcome(address, State.INDEXED, document=document, site_id=site.id, readers=groups)

    dictionary.load_list(["orbweave"])  # ranking every word would triple the time, and no search here needs it
    site, _ = Site.objects.get_or_create(seed="push:tickets", visible="users", visible_chosen=True)
    for batch in bulk.batches(range(site.holdings.count(), documents), 500):
        with writing():
            store(site, list(map(outcome_of, batch)))
    refresh_all()
    member = Viewer(True, frozenset(map(str, range(OWN_GROUPS))), name="ann")
    searches: dict[str, Callable[[str], object]] = {
        name: partial(engine.search, mode="words", viewer=viewer)
        for name, viewer in (("admin", OPERATOR), ("member", member))
    }
    times = compare(searches, generated.queries(WARM_UP + QUERIES))
    verdict(f"p95 in {OWN_GROUPS} groups against an admin's", p95(times["member"]) / p95(times["admin"]), at_most=1.25)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in (("files", 20_000), ("pushed", 3000), ("documents", 100_000)):
        parser.add_argument(f"--{name}", type=int, default=usual, help="0 leaves that part out")
    parser.add_argument("--home", help="keep the documents with readers in this folder, to use them again")
    options = parser.parse_args()
    if options.files:
        unchanged_folder(options.files)
    if options.pushed:
        bulk_push(options.pushed)
    if options.documents:
        with tempfile.TemporaryDirectory() as folder:
            forget_settings()
            os.environ["ORBWEAVE_HOME"] = options.home or folder
            load_django()
            open_database()
            readers(options.documents)


if __name__ == "__main__":
    main()
