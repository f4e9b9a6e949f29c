"""Sites of one page each, on as many hosts: what 2,000 of them cost against 200."""

import argparse
import compileall
import json
import math
import os
import random
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.harness import Installation, ServedSite, measure, serve, verdict
from searchsite.config import ROOT

PATHS = ("/dashboard", "/metrics", "/api/search?q=wombat")
REPEATS = 5
CRAWL = "First crawl, ms of CPU a site"
Figures = dict[str, float]


def page_at(path: str) -> bytes | None:
    """Each site has a page of its own, which is no copy of another."""
    if not path.startswith("/front-"):
        return None
    words = " ".join(f"word{number}" for number in random.Random(path).sample(range(5000), 20))
    return f"<html lang=en><title>{path}</title><p>wombat {words}</p></html>".encode()


def figures_of(count: int) -> Figures:
    with serve(page_at, hosts=count) as served, Installation() as orbweave:
        file = orbweave.home / "sites.toml"
        file.write_text("".join(f'[[site]]\nseed = "{origin}/front-{n}"\n' for n, origin in enumerate(served.origins)))

        def ms_a_site(*arguments: object) -> float:
            command = [sys.executable, "manage.py", *arguments]
            return 1000 * measure(command, env=orbweave.environment, cwd=ROOT).cpu / count

        figures = {"sites apply, ms of CPU a site": ms_a_site("sites", "apply", file)}
        figures |= first_crawl(orbweave, served)
        figures["Recrawl, ms of CPU a site"] = 1000 * orbweave.crawl().cpu / count
        figures["sites list, ms of CPU a site"] = ms_a_site("sites", "list")
        script = "from benchmarks.many_sites import print_web_figures; print_web_figures()"
        return figures | dict(json.loads(orbweave.manage("shell", "--no-imports", "--command", script)))


def first_crawl(orbweave: Installation, served: ServedSite) -> Figures:
    """The times are from the start of its process."""
    reading, writing = os.pipe()
    with open(reading) as lines, ThreadPoolExecutor() as reader:
        progress = reader.submit(lambda: [time.monotonic() for line in lines if " queued, " in line])
        with open(writing, "w") as stderr:
            started = time.monotonic()
            usage = measure(orbweave.crawl_command(), env=orbweave.environment, cwd=ROOT, stderr=stderr)
    if len(served.fetched) != len(served.origins):
        sys.exit(f"{len(served.fetched)} of {len(served.origins)} pages were fetched")
    return {
        CRAWL: 1000 * usage.cpu / len(served.origins),
        "  seconds until the first request": served.first_request_at - started,
        "  seconds until the first line of progress": min(progress.result(), default=math.nan) - started,
        "  peak memory, MB": usage.peak_megabytes,
    }


def print_web_figures() -> None:
    """In the installation's own process."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create(username="operator", is_staff=True, is_superuser=True))

    def milliseconds(path: str) -> float:
        started = time.process_time()
        if (status := client.get(path).status_code) != 200:
            sys.exit(f"{path} answered {status}")
        return 1000 * (time.process_time() - started)

    figures = {}
    for path in PATHS:
        with CaptureQueriesContext(connection) as queries:  # the first time, when no count is remembered
            milliseconds(path)
        figures[f"{path}, queries"] = float(len(queries))
        figures[f"{path}, ms of CPU"] = median(milliseconds(path) for _ in range(REPEATS))
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=2000, help="the larger number; the other is a tenth of it")
    count = parser.parse_args().sites
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # each host is a listening socket
    for package in ("crawler", "searchsite"):
        compileall.compile_dir(ROOT / package, quiet=1)
    few, many = figures_of(count // 10), figures_of(count)
    print(f"{'Sites':46}{count // 10:9,}{count:9,}{'ratio':>9}")
    for name in few:
        print(f"{name:46}{few[name]:9.1f}{many[name]:9.1f}{many[name] / few[name]:9.2f}")
    verdict("CPU a site, many against few", many[CRAWL] / few[CRAWL], at_most=1)


if __name__ == "__main__":
    main()
