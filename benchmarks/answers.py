"""How often the answer to a question stands in what is shown first, and what choosing it costs.

The questions and their answers, in answered/, are model-written and model-labelled. Apache's were kept out of tuning.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import MANUALS, Installation, serve_manual, verdict
from searchsite.config import ROOT
from searchsite.startup import load_django

Manuals = dict[str, tuple[str, list[str]]]
QUESTIONS = Path(__file__).with_name("answered")
TUNED_ON: Manuals = MANUALS | {"Git": ("git-doc", [])}
HELD_OUT: Manuals = {"Apache": ("apache2-doc", [])}
FRONT_PAGES = {"Apache": "/en/index.html"}
SHOWN = 400


def lines_of(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (QUESTIONS / name).read_text().splitlines() if not line.startswith("#")]


def has_answer(text: str, answers: list[str]) -> bool:
    """As whole words. Case matters only in an answer that has capitals after its first letter, such as %B."""
    shown = " ".join(text[:SHOWN].split())
    return any(
        re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", shown, re.IGNORECASE if answer[1:].islower() else re.NOFLAG)
        for answer in answers
    )


def ask(manual: str, mode: str) -> Counter[str]:
    """In this process, of the installation that the environment names."""
    load_django()
    from searchsite.search import engine

    counts: Counter[str] = Counter()
    for question, *answers in lines_of(f"{manual.lower()}.tsv"):
        engine.search(question, mode=mode, closely=bool(not counts))  # models and pages are in memory for both
        for closely in (False, True):
            started = time.process_time_ns()
            found = engine.search(question, mode=mode, closely=closely)
            counts["ns with" if closely else "ns without"] += time.process_time_ns() - started
        first = found.quoted.text if found.quoted else "".join(result.snippet for result in found.results[:1])
        is_shown, is_offered = has_answer(first, answers), found.quoted is not None
        counts.update(asked=1, shown=is_shown, offered=is_offered, right=is_shown and is_offered)
    for [question] in lines_of("unanswerable.txt"):
        counts.update(unanswerable=1, invented=engine.search(question, mode=mode).quoted is not None)
    return counts


def report(label: str, counts: Counter[str]) -> None:
    label = f"{label}, {counts['asked']} questions"
    verdict(f"{label}: % with the answer in what is shown first", 100 * counts["shown"] / counts["asked"], at_least=66)
    verdict(f"{label}: % with an answer offered", 100 * counts["offered"] / counts["asked"], at_least=40)
    verdict(f"{label}: % of those right", 100 * counts["right"] / (counts["offered"] or 1), at_least=70)
    verdict(f"{label}: CPU of choosing, to the search's", counts["ns with"] / counts["ns without"] - 1, at_most=10)
    print(f"{label}: {counts['invented']} answers to {counts['unanswerable']} questions that have none")


def main() -> None:
    manuals = TUNED_ON | HELD_OUT
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manual", choices=list(manuals), action="append", help="only this one")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the crawled manuals for the next run")
    parser.add_argument("--ask", help=argparse.SUPPRESS)  # a process has only one installation
    options = parser.parse_args()
    if options.ask:
        print(json.dumps({mode: ask(options.ask, mode) for mode in ("auto", "words")}))
        return
    totals: dict[str, Counter[str]] = {}
    for name in options.manual or manuals:
        with Installation.kept_in(options.keep, name.lower()) as orbweave:
            if not orbweave.pages_indexed():
                with serve_manual(*manuals[name]) as site:
                    orbweave.crawl(seeds=site.url(FRONT_PAGES.get(name, "/index.html")), concurrency=16)
            orbweave.environment["ORBWEAVE_EMBEDDINGS"] = ""
            orbweave.manage("embed")
            command = [sys.executable, "-m", "benchmarks.answers", "--ask", name]
            by_mode = json.loads(subprocess.check_output(command, env=orbweave.environment, cwd=ROOT))
        for mode, counts in by_mode.items():
            label = f"{'Held out' if name in HELD_OUT else 'Tuned on'}, mode={mode}"
            totals.setdefault(label, Counter()).update(counts)
    for label, counts in totals.items():
        report(label, counts)


if __name__ == "__main__":
    main()
