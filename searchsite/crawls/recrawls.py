"""Pages that a site's owner has just changed, to be visited next."""

from collections.abc import Sequence

from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import admission
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Lead
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.states import Via
from searchsite.crawls import runs
from searchsite.errors import InputError
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical
from searchsite.text.urls.scope import REFUSALS

MAX_URLS = 1000


def request(site: Site, urls: Sequence[str]) -> None:
    """A source finds out by itself what has changed, so it only gets a pass."""
    with writing():
        if not (current := registry.scheduled().filter(id=site.id, paused=False).first()):
            raise InputError(f"{site} is not being crawled: it is stopped or blocked, or is sent its pages")
        if not current.is_a_source:
            _queue(current, urls)
        runs.request_pass([current], full=False)


def _queue(site: Site, urls: Sequence[str]) -> None:
    plan, addresses = plan_of(site), {}
    for url in urls:
        if not (address := canonical(url)):
            raise InputError(f"{url[:200]!r} is not an http or https URL")
        if refusal := plan.rules.refusal(address):
            raise InputError(f"{address[:200]} is no page of {site}: {REFUSALS[refusal]}")
        addresses[stable_id(address)] = address
    rows = site.urls.admitted().filter(url__among=addresses)
    unknown = addresses.keys() - set(rows.values_list("url", flat=True))
    admission.admit(site, plan, [Lead(addresses[url_id], via=Via.LISTING, depth=1) for url_id in unknown])
    rows.update(queued=True, priority=0, followed=0)
