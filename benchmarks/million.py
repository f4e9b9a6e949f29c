"""A million pushed documents against 100,000: CPU a document, the writer's peak memory, and the p95 of searches.

The documents are generated, and about as long as a ticket. Queries go through the real model, but the documents'
vectors are synthetic.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import generated
from benchmarks.harness import Installation, Usage, measure, verdict
from benchmarks.pushing import push_in_bulk
from benchmarks.searching import ask_orbweave, connected, in_turn, p95, report
from searchsite.config import ROOT

MEDIAN_WORDS = 60
QUERIES, WARM_UP = 400, 50
MODES = {"words": "by words", "auto": "with meaning"}


def documents(count: int) -> Iterator[dict[str, str]]:
    for number in range(count):
        text = "\n\n".join(generated.paragraphs(number, MEDIAN_WORDS))
        yield {"key": str(number), "title": generated.title(number), "text": text, "lang": "en"}


def fill(orbweave: Installation, count: int) -> Usage:
    """A kept installation is filled once, and remembers what that took."""
    record = orbweave.home / "usage.json"
    if not record.exists():
        started = time.thread_time()
        record.write_text(json.dumps([*push_in_bulk(orbweave, documents(count)), time.thread_time() - started]))
    *used, generating = json.loads(record.read_text())
    usage = Usage(*used)
    database, index = orbweave.bytes_on_disk("orbweave.sqlite3*"), orbweave.bytes_on_disk("index/*/**/*")
    print(f"{count:,} documents in {usage.wall:.0f} s: {1000 * usage.cpu / count:.2f} ms of CPU each,", end=" ")
    print(f"{usage.peak_megabytes:.0f} MB at most; {database // count:,} bytes each in the database,", end=" ")
    print(f"{index // count:,} in the index")
    print(f"  Generating one took {1000 * generating / count:.3f} ms, which shows the machine's speed", flush=True)
    del orbweave.environment["ORBWEAVE_EMBEDDINGS"]
    measure([sys.executable, "-m", "benchmarks.synthetic_vectors"], env=orbweave.environment, cwd=ROOT)
    return usage


def search(installations: dict[str, Installation]) -> None:
    with ExitStack() as stack:
        ports = {size: stack.enter_context(orbweave.serving()) for size, orbweave in installations.items()}
        servers = {size: stack.enter_context(connected(port)) for size, port in ports.items()}
        asked = {"words": generated.queries(WARM_UP + QUERIES), "auto": generated.questions(WARM_UP + QUERIES)}
        for mode, name in MODES.items():
            askers = {f"{size}, {name}": partial(ask_orbweave, each, mode=mode) for size, each in servers.items()}
            times = {size: own[WARM_UP:] for size, own in in_turn(askers, asked[mode]).items()}
            report(times)
            few, many = map(p95, times.values())
            verdict(f"Search p95 {name}, large against small", many / few, at_most=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000, help="the small installation has a tenth")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the installations there, to use them again")
    options = parser.parse_args()
    counts = options.documents // 10, options.documents
    with ExitStack() as stack:
        small, large = (stack.enter_context(Installation.kept_in(options.keep, str(count))) for count in counts)
        few, many = map(fill, (small, large), counts)
        verdict("CPU a document, large against small", many.cpu / 10 / few.cpu, at_most=1.3)
        verdict("The writer's peak memory, large against small", many.peak_megabytes / few.peak_megabytes, at_most=1.3)
        search({"Small": small, "Large": large})


if __name__ == "__main__":
    main()
