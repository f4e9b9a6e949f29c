"""The installation's state in Prometheus' text format. docs/reference/operations.md lists the metrics."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.dispatch import receiver
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from searchsite.corpus.access.visibility import Access
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.states import State
from searchsite.operations import monitoring
from searchsite.process.shared_state import shared, shared_without_waiting
from searchsite.search.signals import query_answered

Problems = dict[Site, dict[str, bool]]  # by code

OF_THIS_SERVER = CollectorRegistry()
SEARCHES = Counter(
    "orbweave_searches", "Searches, without their later pages and without typing.", ["found"], registry=OF_THIS_SERVER
)
SEARCHES.labels("results")  # so that both are there from the start
SEARCHES.labels("nothing")
DURATIONS = Histogram(
    "orbweave_search_duration_seconds", "The time to answer a query, later pages and typing included.",
    registry=OF_THIS_SERVER,
)  # fmt: skip


@shared_without_waiting
def count_search(has_results: bool) -> None:
    SEARCHES.labels("results" if has_results else "nothing").inc()


@receiver(query_answered)
def _on_answer(seconds: float, **_: Any) -> None:
    _observe(seconds)


@shared_without_waiting
def _observe(seconds: float) -> None:
    DURATIONS.observe(seconds)


@shared
def _of_this_server() -> bytes:
    return generate_latest(OF_THIS_SERVER)


def exposition(access: Access) -> bytes:
    return _of_this_server() + generate_latest(_Stored(access))


class _Stored(Collector):
    def __init__(self, access: Access) -> None:
        self._access = access

    def collect(self) -> Iterator[Metric]:
        problems, hidden = _problems_of(list(registry.listed())), self._access.hidden_sites
        yield from _site_metrics({site: own for site, own in problems.items() if site.id not in hidden})
        yield Gauge(
            "orbweave_hidden_site_problem", "1 if a site that is not listed here has a problem.",
            any(any(own.values()) for site, own in problems.items() if site.id in hidden),
        )  # fmt: skip
        index = monitoring.index_status()
        yield Gauge("orbweave_index_problem", "1 while OpenSearch cannot be searched.", bool(index.problem))
        if not index.problem:
            yield Gauge("orbweave_index_lag_pages", "Changed pages that this machine's index lacks.", index.lag)
        vectors = monitoring.embedding_progress(self._access)
        yield Gauge("orbweave_embedded_pages", "Pages that have their vectors.", vectors.embedded)
        yield Gauge(
            "orbweave_vectors_lag_pages", "Pages that wait for their vectors.", vectors.pages - vectors.embedded
        )
        yield Gauge("orbweave_vectors_problem", "1 if the last try at embedding failed.", bool(vectors.problem))
        yield Gauge("orbweave_workers", "Workers and crawls in terminals that are alive.", len(monitoring.workers()))


def _site_metrics(problems: Problems) -> tuple[Gauge, ...]:
    labels = ["site", "source"]
    pages = Gauge("orbweave_pages", "A site's URLs, by state.", labels=[*labels, "state"])
    success = Gauge(
        "orbweave_site_last_success_timestamp_seconds", "Its last good crawl or import; 0 for none.", labels=labels
    )
    problem = Gauge("orbweave_site_problem", "1 for each problem that a site has now.", labels=[*labels, "problem"])
    urls = monitoring.urls_by_site_and_state(tuple(site.id for site in problems))
    for site in problems:
        own = [site.seed, site.source]
        for state in State.values:
            if state != State.UNKNOWN:  # these count as queued
                pages.add_metric([*own, state], urls[site.id, state])
        success.add_metric(own, site.status.last_success_at.timestamp() if site.status.last_success_at else 0)
        for code, has_it in problems[site].items():
            problem.add_metric([*own, code], has_it)
    return pages, success, problem


def _problems_of(sites: Sequence[Site]) -> Problems:
    locked_out = monitoring.unable_to_sign_in(sites)
    return {
        site: {
            "down": bool(site.status.outages),
            "sign_in": site.id in locked_out,
            "removal_held_back": bool(site.status.held_back),
            "seed_unread": bool(site.status.problem) and not site.status.seed_read and not site.status.pass_open,
        }
        for site in sites
    }
