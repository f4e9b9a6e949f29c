import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from crawler.spiders.dictionary import DictionarySpider
from searchsite.config import ROOT
from searchsite.corpus.models import Site
from searchsite.errors import InputError
from tests.crawler.disturbing import Gate
from tests.support.processes import SECONDS_A_COMMAND
from tests.support.web_server import Answer, plain


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("dept", "3", "did you mean depth"),
        ("robots", "ignore", "no argument 'robots'"),
        ("depth", "-1", "depth must be"),
        ("pages", "0", "pages must be"),
        ("delay", "nan", "delay must be"),
        ("concurrency", "1.5", "concurrency must be"),
        ("scope", "galaxy", "scope must be"),
        ("continuous", "perhaps", "continuous must be"),
        ("seeds", "", "no seeds"),
        ("words", "missing.txt", "missing.txt"),
        ("header", "X-Key: a\nb", "header must"),
        ("auth", "ann", "auth must"),
        ("proxy", "socks5://127.0.0.1", "proxy must"),
        ("ca", __file__, "not a certificate"),
    ],
)
def test_a_bad_argument_is_named(name, value, complaint):
    with pytest.raises(InputError, match=complaint):
        DictionarySpider.parse_arguments({name: value})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (["dictionary"], "no site"),
        (["dictionry"], "name one spider"),
        (["dictionary", "-a", "seeds=missing.txt"], "missing.txt"),
        (["dictionary", "-a", "depth"], "NAME=VALUE"),
    ],
)
def test_a_wrong_call_ends_with_status_2_on_a_line_that_names_the_cause(orbweave, call, cause):
    assert cause in orbweave.crawl(*call, status=2).last_line
    assert not Site.objects.exists()


def test_a_run_fails_only_if_no_seed_could_be_read(orbweave, site, new_site):
    working = new_site()
    working.page("/")
    assert "404" in orbweave.crawl(seeds=site.url(), status=1).last_line
    assert f"Problem: {site.url()}" in orbweave.crawl(seeds=f"{site.url()},{working.url()}").out


def test_a_seed_that_never_answers_times_out(orbweave, site):
    site.otherwise = Answer(delay=30)
    ended = orbweave.crawl("dictionary", "-s", "DOWNLOAD_TIMEOUT=0.5", seeds=site.url(), status=1)
    assert "timed out" in ended.last_line


def test_a_seed_without_a_scheme_is_crawled_and_summed_up_in_plain_lines(orbweave, site):
    site.page("/", links=["/banned", "/image", "/broken"])
    site.answers |= {"/image": Answer(type="image/png"), "/broken": Answer(status=403)}
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /banned")
    ended = orbweave.crawl(seeds=site.host)
    assert [line.strip() for line in ended.out.splitlines()[-4:]] == [
        "1  indexed",
        "1  blocked: robots.txt disallows it",
        "1  failed: it answered 403 Forbidden",
        "1  skipped: its type is not indexed: an image (image/png)",
    ]
    assert not {"\r", "\x1b"} & set(ended.out + ended.err)


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux's /proc")
def test_a_crawl_listens_on_no_port(orbweave, site):
    site.page("/")
    gate = Gate(site, after=0)
    crawl = orbweave.start_crawl(seeds=site.url())
    gate.wait_until_holding()
    open_files = {os.path.realpath(link).rpartition("/")[2] for link in Path(f"/proc/{crawl.pid}/fd").iterdir()}
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    established = "01"
    assert {fields[3] for fields in sockets if f"socket:[{fields[9]}]" in open_files} == {established}
    gate.open()


def test_a_terminal_shows_live_progress(orbweave, site):
    site.tree(5)
    gate, (screen, terminal), shown = Gate(site, after=1), pty.openpty(), b""
    command = [sys.executable, "-m", "scrapy", "crawl", "dictionary", "-a", f"seeds={site.url()}"]
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"TERM": "xterm"}, stderr=terminal) as crawl:
        os.close(terminal)
        while shown.count(b"queued, 0 errors") < 2:  # an OSError if the crawl ends first
            shown += os.read(screen, 4096)
        gate.open()
        crawl.kill()
    os.close(screen)
    assert b"\r\x1b[2K" in shown  # the line is rewritten


class FaultyPipeline:
    def process_item(self, item):
        raise LookupError("out of order")


def test_a_pipeline_that_raises_ends_the_run_on_its_cause(orbweave, site):
    site.page("/")
    pipelines = f'ITEM_PIPELINES={{"{__name__}.FaultyPipeline": 1}}'
    crawl = orbweave.start_crawl("dictionary", "-s", pipelines, seeds=site.url())
    assert crawl.wait(SECONDS_A_COMMAND) == 1
    assert "LookupError: out of order" in crawl.output()[1].splitlines()[-1]
