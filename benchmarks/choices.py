"""What learning from use gains, with simulated visitors who ask the questions on Django's manual.

A visitor reads down the results, and looks at each with a chance of 1 / position ** bias. They open most right pages
that they look at, and some wrong ones, and mostly stop once they have had a right one.
"""

import os
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks.harness import Installation, serve_manual, verdict
from benchmarks.ranking import MORE_MANUALS
from searchsite.config import config
from searchsite.startup import load_django, open_database
from searchsite.text.ids import stable_id

OPENS_A_RIGHT_PAGE, STOPS_AFTER_IT = 0.8, 0.7
# The position bias, and the chance of opening a wrong page. With None, right pages are opened no more than wrong ones.
VISITORS = {"patient": (0.5, 0.1), "usual": (1, 0.1), "hasty": (2, 0.1), "careless": (1, 0.3), "blind": (1, None)}
ROUNDS = (5, 5, 10, 20)  # visitors for each question, who all see the same results


def opened(are_right: list[bool], bias: float, mistakes: float | None, chance: random.Random) -> Iterator[int]:
    for position, is_right in enumerate(are_right, 1):
        is_right, opens_a_wrong_page = is_right and mistakes is not None, mistakes or 0.3
        if chance.random() < (OPENS_A_RIGHT_PAGE if is_right else opens_a_wrong_page) / position**bias:
            yield position
            if is_right and chance.random() < STOPS_AFTER_IT:
                return


def simulate() -> None:
    from searchsite.operations.evaluation import read_cases
    from searchsite.search import engine, query_counts
    from searchsite.search.models import Choice

    cases = read_cases(str(Path(__file__).with_name("django-questions.tsv")))
    right = {case.query: tuple(case.expected) for case in cases}

    def results() -> dict[str, list[str]]:
        return {query: [each.url for each in engine.search(query).results] for query in right}

    def mrr(shown: dict[str, list[str]]) -> float:
        ranks = ([n for n, url in enumerate(urls, 1) if url.endswith(right[query])] for query, urls in shown.items())
        return mean(1 / found[0] if found else 0 for found in ranks)

    unlearnt = results()
    print(f"MRR@10 before: {mrr(unlearnt):.2f}")
    for name, (bias, mistakes) in VISITORS.items():
        Choice.objects.all().delete()
        shown, chance, so_far, figures = unlearnt, random.Random(name), 0, []
        for size in ROUNDS:
            for query, urls in shown.items():
                for visitor in range(so_far, so_far + size):
                    for position in opened([url.endswith(right[query]) for url in urls], bias, mistakes, chance):
                        query_counts.add_choice(query, str(visitor), stable_id(urls[position - 1]), position)
            query_counts.flush()
            shown, so_far = results(), so_far + size
            figures.append(f"{mrr(shown):.2f} after {so_far}")
        print(f"{name} visitors: {', '.join(figures)}")
        if mistakes is not None:
            verdict(f"{name} visitors: gain in MRR@10", mrr(shown) - mrr(unlearnt), at_least=0.03)

    def cost(suffix: str) -> float:
        """Turn by turn, so that the machine's load falls on both alike."""
        weights, seconds = [config().search_weights, replace(config().search_weights, chosen=0)], [0.0, 0.0]
        for number, query in enumerate(list(right) * 2):
            for side in (number % 2, 1 - number % 2):
                started = time.process_time()
                engine.search(query + suffix, weights=weights[side])
                seconds[side] += time.process_time() - started
        return seconds[0] / seconds[1]

    verdict("CPU of a search that has choices, to one that ignores them", cost(""), at_most=1.1)
    verdict("The same for one that has none", cost("?"), at_most=1.05)


def main() -> None:
    with serve_manual(*MORE_MANUALS["Django"]) as site, Installation(None, ORBWEAVE_SECRET_KEY="the same") as orbweave:
        orbweave.crawl(seeds=site.url("/index.html"), concurrency=16)
        os.environ.clear()
        os.environ.update(orbweave.environment)
        config.cache_clear()
        load_django()
        open_database()
        simulate()


if __name__ == "__main__":
    main()
