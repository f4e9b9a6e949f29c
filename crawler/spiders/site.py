import gzip
from collections import Counter
from dataclasses import replace
from typing import Any

from crawler.extensions.progress import summary_of
from crawler.items import Visit
from crawler.runtime.memory_frontier import MemoryFrontier
from crawler.spiders.base import FrontierSpider
from crawler.spiders.bodies import NOINDEX
from searchsite.corpus.access.directory import Directory
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Frontier
from searchsite.corpus.models import Site
from searchsite.corpus.sites.options import CONNECTION, PACE, PARSERS, READING
from searchsite.corpus.sites.reporting import MOSTLY_NOINDEX
from searchsite.corpus.sites.seeds import with_scheme
from searchsite.corpus.states import State
from searchsite.crawls.reports import StateCount
from searchsite.errors import InputError, OrbweaveError
from searchsite.sources.owners import site_file
from searchsite.text.documents import Block, Document
from searchsite.text.urls.scope import REFUSALS, is_under
from searchsite.text.wording import counted


class SiteSpider(FrontierSpider):
    """An owner's crawl of one host, into a file. It opens no database."""

    name = "site"
    accepted = (
        "url", "output", "robots", "max_text", "depth", "pages", "scope", "include", "exclude",
        *PACE, *CONNECTION, *READING,
    )  # fmt: skip

    @classmethod
    def parse_arguments(cls, typed: dict[str, str]) -> dict[str, Any]:
        arguments = {"scope": "host"} | super().parse_arguments(typed)
        if "url" not in arguments:
            raise InputError("the site spider needs a url: -a url=https://example.org/")
        if "output" not in arguments:
            raise InputError("the site spider needs a file to write: -O FILE.jsonl")
        if arguments["scope"] not in ("host", "path"):
            raise InputError("the site spider stays on one host, so scope must be host or path")
        return arguments

    def open_frontier(self) -> Frontier:
        seed, path = with_scheme(self.arguments["url"]), self.arguments["output"]
        options = {"auth": seed.auth} | {name: value for name, value in self.arguments.items() if name in PARSERS}
        site = Site(seed=seed.url, **options)
        self._signed_in = site.has_credentials
        try:
            self._file = (gzip.open if path.endswith(".gz") else open)(path, "wb")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        self._states: Counter[tuple[str, str]] = Counter()
        self._frontier = MemoryFrontier(plan_of(site, Directory(())), site.pages, self._write)
        return self._frontier

    def _write(self, visit: Visit) -> None:
        outcome = visit.outcome
        if outcome.state == State.INDEXED and not is_under(outcome.url, self._frontier.root):
            self._states[State.SKIPPED, "on the host that the seed redirects away from"] += 1
            return
        self._states[outcome.state, outcome.reason] += 1
        if outcome.state == State.INDEXED and outcome.document:
            document = outcome.document
            if "max_text" in self.arguments:
                document = _first_part(document, self.arguments["max_text"])
            self._file.write(site_file.page_line(outcome.url, document))

    def finish(self) -> None:
        if not self.has_started:
            return
        frontier, path, pages = self._frontier, self.arguments["output"], self._states[State.INDEXED, ""]
        for refusal, count in frontier.refusals().items():
            self._states[State.SKIPPED, REFUSALS[refusal]] += count
        states = [StateCount(str(state), reason, count) for (state, reason), count in sorted(self._states.items())]
        self.summary = summary_of(self.feeder.score, states)
        with self._file:
            if self.failure:
                return
            if problem := frontier.problem or ("it was stopped" if self.was_interrupted else ""):
                raise OrbweaveError(f"{path} is not whole, and cannot be imported: {problem}")
            self._file.write(site_file.last_line(frontier.root, pages, signed_in=self._signed_in))
        self.summary.append(f"Wrote {counted(pages, 'page')} to {path}.")
        if self._states[State.SKIPPED, NOINDEX] > pages:
            self.summary.append(MOSTLY_NOINDEX.format(frontier.root))


def _first_part(document: Document, length: int) -> Document:
    blocks: list[Block] = []
    for block in document.blocks:
        if block.kind == "alt" or not block.main or length <= 0:
            continue
        text = block.text if len(block.text) <= length else block.text[: length + 1].rpartition(" ")[0]
        if text or not blocks:
            blocks.append(block._replace(text=text or block.text[:length]))
        length -= len(block.text) + 1
    return replace(document, blocks=blocks)
