"""Pushes documents to `serve`, and measures all of its processes until the last document can be found."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import requests

from benchmarks.harness import Installation, Usage
from benchmarks.services import wait_for
from searchsite.corpus.db.bulk import batches

LINES_A_REQUEST = 1000
SECONDS_FOR_A_STEP = 3600
LAST = {"key": "last", "text": "the very last document"}  # the index follows the order of storing


def push_in_bulk(orbweave: Installation, lines: Iterable[dict[str, str]]) -> Usage:
    """The server's start is left out. The peak is that of the largest process."""
    orbweave.manage("sites", "add", "push:pages", "--visible", "public")
    headers = {"Authorization": "Bearer " + orbweave.manage("tokens", "create", "--site", "push:pages").split()[-1]}
    with orbweave.serving() as port:
        api = f"http://127.0.0.1:{port}/api"

        def is_found(text: str) -> bool:
            time.sleep(0.5)
            asked = {"q": f'"{text}"', "mend": "false", "record": "false"}
            return bool(requests.get(f"{api}/search", asked, timeout=600).json()["total"])

        wait_for(lambda: requests.get(f"{api}/stats", timeout=60).ok)
        before, started = _usage_in(orbweave.home), time.monotonic()
        for batch in batches(chain(lines, [LAST]), LINES_A_REQUEST):
            body = "\n".join(map(json.dumps, batch))
            reply = requests.post(f"{api}/sources/pages/documents", body, headers=headers, timeout=SECONDS_FOR_A_STEP)
            if reply.json().get("stored") != len(batch):
                raise RuntimeError(f"Not all documents were stored: {reply.text[:300]}")
        wait_for(lambda: is_found(LAST["text"]), SECONDS_FOR_A_STEP)
        cpu, peak = _usage_in(orbweave.home)
        return Usage(cpu - before[0], time.monotonic() - started, peak)


def _usage_in(home: Path) -> tuple[float, float]:
    """Of the processes that have this home, and of their children: one that reads pages is given no environment."""
    parents, ticks, peaks, ours = {}, {}, {}, set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            stat = (process / "stat").read_text().rpartition(") ")[2].split()
            peaks[process.name] = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
            parents[process.name], ticks[process.name] = stat[1], sum(map(int, stat[11:15]))
            ours |= {process.name} if b"=%b\0" % bytes(home) in (process / "environ").read_bytes() else set()
    ours |= {pid for pid in parents if parents[pid] in ours}
    return sum(ticks[pid] for pid in ours) / os.sysconf("SC_CLK_TCK"), max(peaks[pid] for pid in ours)
