"""Pushes documents to `serve`, and measures all of its processes until the last document can be found."""

import json
import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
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
    """The server's start is left out."""
    orbweave.manage("sites", "add", "push:pages", "--visible", "public")
    headers = {"Authorization": "Bearer " + orbweave.manage("tokens", "create", "--site", "push:pages").split()[-1]}
    with orbweave.serving() as port:
        api = f"http://127.0.0.1:{port}/api"

        def send(batch: list[str]) -> None:
            body = "\n".join(batch)
            reply = requests.post(f"{api}/sources/pages/documents", body, headers=headers, timeout=SECONDS_FOR_A_STEP)
            if reply.json().get("stored") != len(batch):
                raise RuntimeError(f"Not all documents were stored: {reply.text[:300]}")

        def is_found(text: str) -> bool:
            time.sleep(0.5)
            asked = {"q": f'"{text}"', "mend": "false", "record": "false"}
            return bool(requests.get(f"{api}/search", asked, timeout=600).json()["total"])

        wait_for(lambda: requests.get(f"{api}/stats", timeout=60).ok)
        processes, done = Processes(orbweave.home), threading.Event()
        threading.Thread(target=processes.watch_memory, args=[done], daemon=True).start()
        before, started = processes.cpu(), time.monotonic()
        with ThreadPoolExecutor(1) as sender:
            sent: deque[Future[None]] = deque()
            for batch in batches(map(json.dumps, chain(lines, [LAST])), LINES_A_REQUEST):
                sent.append(sender.submit(send, batch))
                if len(sent) > 1:  # the next lines are made while these are on their way
                    sent.popleft().result()
            sent.pop().result()
        wait_for(lambda: is_found(LAST["text"]), SECONDS_FOR_A_STEP)
        done.set()
        return Usage(processes.cpu() - before, time.monotonic() - started, processes.peak_megabytes)


class Processes:
    """Those that have this home, and their children: one that reads pages is given no environment."""

    def __init__(self, home: Path) -> None:
        self._variable = b"=%b\0" % bytes(home)
        self.peak_megabytes = 0.0  # of the largest, without the files that it maps: the kernel can drop those

    def cpu(self) -> float:
        return sum(int(ticks) for stat in self._stats().values() for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")

    def watch_memory(self, until: threading.Event) -> None:
        processes = self._stats()
        while not until.wait(0.1):
            for process in processes:
                with suppress(OSError, IndexError):
                    kilobytes = int((process / "status").read_text().partition("RssAnon:")[2].split()[0])
                    self.peak_megabytes = max(self.peak_megabytes, kilobytes / 1024)

    def _stats(self) -> dict[Path, list[str]]:
        stats, ours = {}, set()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                stats[process] = (process / "stat").read_text().rpartition(") ")[2].split()
                ours |= {process.name} if self._variable in (process / "environ").read_bytes() else set()
        return {process: stat for process, stat in stats.items() if process.name in ours or stat[1] in ours}
