import asyncio
import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks.services import wait_for
from searchsite.config import ROOT
from searchsite.extract import UnreadableError
from searchsite.extract.html.page import read_html
from searchsite.extract.sandbox import pool
from searchsite.extract.sandbox.pool import budget_for, within_budget
from searchsite.extract.sandbox.process import MB, Budget
from searchsite.reasons import Reason

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ENDLESS = (re.match, "(a+)+$", "a" * 80 + "b")  # stays in C code, and holds the GIL
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this")


async def failure_of(function, *arguments):
    """Also checks that the next page is read."""
    with pytest.raises(UnreadableError) as failure:
        await within_budget(0, function, *arguments)
    assert await within_budget(0, str.upper, "next") == "NEXT"
    return failure.value.code, str(failure.value)


def test_the_budget_grows_with_the_input_between_two_bounds():
    assert [budget_for(size) for size in (0, MB, 5 * MB, 50 * MB)] == [(4, 350), (4, 350), (20, 500), (60, 1000)]


def test_ordinary_pages_share_one_reader_also_after_a_page_that_is_refused():
    async def readers():
        first = await within_budget(0, os.getpid)
        assert (await failure_of(read_html, "<div>" * 5000, "http://a.test/", NOW))[0] != Reason.OVER_BUDGET
        return {first, *await asyncio.gather(*(within_budget(0, os.getpid) for _ in range(50)))}

    (reader,) = asyncio.run(readers())
    assert reader != os.getpid()


def test_a_page_that_takes_too_long_is_stopped_and_others_are_read_meanwhile(monkeypatch):
    monkeypatch.setattr(pool, "LEAST", Budget(seconds=2, megabytes=350))
    monkeypatch.setattr(pool, "SECONDS_BEFORE_ANOTHER_READER", 0.05)

    async def in_order_of_ending():
        return [await each for each in asyncio.as_completed([slow_first(), quick_second()])]

    async def slow_first():
        return await failure_of(*ENDLESS)

    async def quick_second():
        await asyncio.sleep(0.01)
        return await within_budget(0, str.upper, "quick")

    assert asyncio.run(in_order_of_ending()) == ["QUICK", (Reason.OVER_BUDGET, "reading it takes more than 2 seconds")]


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (ENDLESS, Reason.OVER_BUDGET),
        ((ctypes.string_at, 0), Reason.DAMAGED),
        ((read_html, "<div>" * 5000, "http://a.test/", NOW), UnreadableError("").code),
    ],
)
def test_a_bad_page_in_a_batch_costs_no_other_page(monkeypatch, bad, code):
    monkeypatch.setattr(pool, "LEAST", Budget(seconds=0.3, megabytes=350))
    calls = [(str.upper, letter) for letter in "abc"] + [bad] + [(str.upper, letter) for letter in "de"]

    async def answers():
        return await asyncio.gather(*(within_budget(0, *call) for call in calls), return_exceptions=True)

    assert [getattr(each, "code", each) for each in asyncio.run(answers())] == [*"ABC", code, *"DE"]


def test_a_page_is_read_once_though_other_readers_are_free(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "SECONDS_BEFORE_ANOTHER_READER", 0.01)
    notes = [f"sleep 0.02; echo {n} >> {tmp_path / 'read'}" for n in range(10)]

    async def read():
        await asyncio.gather(*(within_budget(0, os.system, note) for note in notes))

    asyncio.run(read())
    assert sorted((tmp_path / "read").read_text().split()) == list("0123456789")


def test_pages_that_wait_are_sent_together_as_far_as_they_fit(monkeypatch):
    sent, call = [], pool.Reader.call
    monkeypatch.setattr(pool.Reader, "call", lambda *arguments: sent.append(arguments[1]) or call(*arguments))
    sizes = [0, MB // 2, MB // 2, 1, 5 * MB, 1, 1]

    async def answers():
        return await asyncio.gather(*(within_budget(size, abs, -n) for n, size in enumerate(sizes)))

    monkeypatch.setattr(pool, "SECONDS_BEFORE_ANOTHER_READER", 60)
    assert asyncio.run(answers()) == list(range(len(sizes)))
    assert sent == [pool.LEAST, pool.LEAST, pool.LEAST, budget_for(5 * MB), pool.LEAST]


@on_linux
def test_a_page_that_takes_too_much_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(pool, "LEAST", Budget(seconds=5, megabytes=50))
    unclosed_fonts = "".join(f'<p><font color="#{n:06x}">line {n}</p>' for n in range(1500))
    wanted = Reason.OVER_BUDGET, "reading it takes more than 50 MB of memory"
    assert asyncio.run(failure_of(read_html, unclosed_fonts, "http://a.test/", NOW)) == wanted
    assert asyncio.run(failure_of(bytearray, 60 * MB)) == wanted


def test_a_parser_that_crashes_costs_one_page():
    assert asyncio.run(failure_of(ctypes.string_at, 0)) == (Reason.DAMAGED, "reading it crashes the parser")


def test_a_reader_that_is_killed_from_outside_is_not_held_against_the_page():
    async def after_two_kills():
        with pytest.raises(ChildProcessError):
            await within_budget(0, signal.raise_signal, signal.SIGKILL)
        os.kill(idle := await within_budget(0, os.getpid), signal.SIGKILL)
        await asyncio.to_thread(os.waitid, os.P_PID, idle, os.WEXITED | os.WNOWAIT)
        return await within_budget(0, str.upper, "next")

    assert asyncio.run(after_two_kills()) == "NEXT"


def test_the_answer_to_a_cancelled_call_goes_to_no_other():
    async def after_a_cancelled_call():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(within_budget(0, time.sleep, 0.5), 0.01)
        return await within_budget(0, str.upper, "next")

    assert asyncio.run(after_a_cancelled_call()) == "NEXT"


@on_linux
def test_a_busy_reader_does_not_outlive_a_killed_crawl():
    program = """if True:
        import asyncio, os, time
        from searchsite.extract.sandbox.pool import within_budget
        async def main():
            reader = await within_budget(0, os.getpid)
            asyncio.get_running_loop().call_later(0.2, lambda: print(reader, flush=True))
            await within_budget(0, time.sleep, 140)
        asyncio.run(main())"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, stdout=subprocess.PIPE) as crawl:
        program_file = Path(f"/proc/{int(crawl.stdout.readline())}/exe")  # not even a zombie has one
        assert program_file.exists()
        crawl.kill()
    wait_for(lambda: not program_file.exists())
