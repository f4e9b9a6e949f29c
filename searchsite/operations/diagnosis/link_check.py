"""Every link and image of the stored pages, as active, broken or unchecked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from http import HTTPStatus

import orjson
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Replace

from searchsite.corpus.access.visibility import access_of, visible_to
from searchsite.corpus.db import bulk
from searchsite.corpus.frontier.pending_removals import Removal
from searchsite.corpus.models import Link, Page, PendingRemoval, Site, SiteUrl, Url
from searchsite.corpus.states import ORIGINALS, SHOWN, VISIBLE_LINKS, LinkKind, State
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.writing import content, redirect_chains
from searchsite.reasons import Reason
from searchsite.text.documents import Mention
from searchsite.text.inputs.spreadsheets import csv_lines
from searchsite.text.urls import names_anchor, parts_of
from searchsite.text.urls.scope import IMAGE, REFUSALS

ACTIVE, BROKEN, UNCHECKED = STATES = ("active", "broken", "unchecked")
REFUSED = (401, 403, 407, 429, 451, 999)  # the page may well be there, for a person
NOT_THE_LINKS_FAULT = (
    Reason.ROBOTS_BAN, Reason.ROBOTS_UNAVAILABLE, Reason.RATE_LIMITED, Reason.PROXY, Reason.PRIVATE_ADDRESS,
    Reason.ROBOT_CHECK, Reason.NEEDS_SIGN_IN, Reason.WRONG_PASSWORD, Reason.SIGN_IN_FAILED, Reason.SIGNS_OUT,
    Reason.ACTS, Reason.INTERNAL_ERROR, Reason.CRASHES_THE_CRAWLER,
)  # fmt: skip
DISGUISED_MAIL = "/cdn-cgi/l/email-protection"  # what Cloudflare puts in place of a mailto: link, on any site
TARGETS_AT_ONCE = 200


@dataclass
class LinkRow:
    url: str
    state: str
    status: int | None
    reason: str
    text: str = ""
    found_on: list[str] = field(default_factory=list)


def check_links(
    site: Site | None = None, state: str = "", viewer: Viewer = STRANGER, most_sources: int | None = None
) -> Iterator[LinkRow]:
    """In the order of their URLs. Links on hidden pages are left out, and so are links to them.

    With `most_sources`, only so many of the pages that link to a URL are read: a menu's link stands on every page.
    """
    access = access_of(viewer)
    is_visible = Exists(visible_to(viewer).filter(id=OuterRef("source")))
    links = Link.objects.filter(kind__in=(*VISIBLE_LINKS, LinkKind.IMAGE))
    if access.is_limited or Url.objects.filter(state=State.HIDDEN).exists():
        links = links.filter(is_visible)
    if site:
        links = links.filter(Exists(site.holdings.filter(url=OuterRef("source"))))
    for ids in bulk.batches(_targets_of(links, state), TARGETS_AT_ONCE):
        ends = redirect_chains.final_urls(ids)
        _take_pending_answers(list(ends.values()))
        urls = Url.objects.in_bulk(list(ends))
        known = access.known_urls(url.address for url in (*urls.values(), *ends.values()))
        urls = {pk: url for pk, url in urls.items() if {url.address, ends[pk].address} <= known}
        refusals, outdated = _refusals_and_outdated([end.id for end in ends.values()])
        verdicts = {pk: _verdict(end, refusals.get(end.id, ""), end.id in outdated) for pk, end in ends.items()}
        # Only an active page's links can differ from it in state, and only by a fragment.
        wanted = [
            pk for pk in urls if state in ("", verdicts[pk][0]) or (state == BROKEN and verdicts[pk][0] == ACTIVE)
        ]
        inbound = defaultdict(list)
        # A broken #fragment may stand on any page.
        for target_id, source, mentions in _links_to(wanted, links, None if state == BROKEN else most_sources):
            inbound[target_id].append((source, content.decode_mentions(mentions)))
        for pk in ids:
            if pk in inbound:
                rows_of_url = _rows_of(urls[pk], ends[pk], verdicts[pk], sorted(inbound[pk]))
                yield from (row for row in rows_of_url if state in ("", row.state))


def _take_pending_answers(urls: list[Url]) -> None:
    """A page is kept while its removal waits, but whoever follows a link to it gets the new answer."""
    pending = dict(PendingRemoval.objects.filter(url__among=[url.id for url in urls]).values_list("url", "answer"))
    for url in (url for url in urls if url.id in pending):
        answer = Removal.from_json(pending[url.id]).outcome
        url.status = answer.status
        if answer.state in (State.GONE, State.FAILED, State.BLOCKED):
            url.state, url.reason, url.reason_code = answer.state, answer.reason, answer.code


def _links_to(targets: list[int], links: QuerySet[Link], most: int | None) -> list[tuple[int, str, str]]:
    columns = links.values_list("target_id", "source__address", "mentions")
    if most is None:
        return list(columns.filter(target__among=targets))
    beyond = Link.objects.filter(target=OuterRef("id")).values("source")[most : most + 1]
    popular = Url.objects.filter(id__among=targets).alias(beyond=Subquery(beyond)).filter(beyond__isnull=False)
    limited = set(popular.values_list("id", flat=True))
    found = list(columns.filter(target__among=set(targets) - limited))
    return found + [link for pk in limited for link in columns.filter(target=pk).order_by("source_id")[:most]]


def _targets_of(links: QuerySet[Link], state: str) -> Iterator[int]:
    """Those that may have a link in that state. On a large site, nearly all are plainly active."""
    targets = Url.objects.order_by("address")
    doubtful = ~Q(state=State.INDEXED, status=200, failures=0, reason="") | Q(
        id__in=PendingRemoval.objects.values("url")
    )
    if state == BROKEN:  # a mention is stored as ["fragment", …]
        named = links.alias(rest=Replace("mentions", Value('["",'), Value("-"), output_field=TextField()))
        targets = targets.filter(doubtful | Q(id__in=named.filter(rest__contains='["').values("target_id")))
    elif state == UNCHECKED:
        targets = targets.filter(doubtful)
    # The first page seldom needs more than these, and then no link is looked up for all the other URLs.
    first = list(targets.values_list("id", "address")[: 2 * TARGETS_AT_ONCE])
    yield from (pk for pk, _ in first)
    if len(first) == 2 * TARGETS_AT_ONCE:
        rest = targets.filter(Exists(links.filter(target=OuterRef("id"))), address__gt=first[-1][1])
        yield from list(rest.values_list("id", flat=True))


def _refusals_and_outdated(url_ids: list[int]) -> tuple[dict[int, str], set[int]]:
    """Why each URL was refused, and which ones no site asks for any more, as after `check_external` was turned off."""
    site_urls = SiteUrl.objects.filter(url__among=url_ids)
    is_current = (
        Q(refusal__in=("", IMAGE)) | Q(site__check_external=True) | Q(pass_number=F("site__status__pass_number"))
    )
    refusals = dict(site_urls.values_list("url", "refusal"))
    return refusals, set(url_ids) - set(site_urls.filter(is_current).values_list("url", flat=True))


def _verdict(end: Url, refusal: str, is_outdated: bool) -> tuple[str, str]:
    if parts_of(end.address).path == DISGUISED_MAIL:
        return UNCHECKED, "a mail address that a script reveals"
    if is_outdated and end.state != State.UNKNOWN:
        return UNCHECKED, f"no longer checked{'; at its last check, ' + end.reason if _has_failed(end) else ''}"
    if end.status in REFUSED or end.reason_code in NOT_THE_LINKS_FAULT:
        return UNCHECKED, end.reason
    if end.status == HTTPStatus.ACCEPTED:
        return UNCHECKED, "it answered 202, as a robot check does"
    if _has_failed(end):
        return BROKEN, end.reason
    if end.state in ORIGINALS and end.reason_code:  # an odd answer, or a removal that is held back
        return UNCHECKED, end.reason
    if end.state == State.REDIRECT:
        return BROKEN, "a redirect loop"
    if end.status is None:
        return UNCHECKED, end.reason or REFUSALS.get(refusal, "not fetched")
    return ACTIVE, ""


def _has_failed(url: Url) -> bool:
    return url.state in (State.GONE, State.FAILED) or url.failures > 0


def _rows_of(url: Url, end: Url, verdict: tuple[str, str], inbound: list[tuple[str, list[Mention]]]) -> list[LinkRow]:
    state, reason = verdict
    if url.state == State.REDIRECT:
        reason = f"it redirects to {end.address}{'; ' if reason else ''}{reason}"
        if state == UNCHECKED and end.state == State.UNKNOWN:  # the link itself was seen to work
            state = ACTIVE
    has_fragments = any(mention.fragment for _, mentions in inbound for mention in mentions)
    anchors = _anchors_of(end) if state == ACTIVE and has_fragments else None
    found: dict[str, LinkRow] = {}
    for source, mentions in inbound:
        for fragment, text, _ in mentions:
            missing = fragment if anchors is not None and not names_anchor(fragment, anchors) else ""
            if missing not in found:
                broken = LinkRow(f"{url.address}#{missing}", BROKEN, end.status, "the page has no such #fragment")
                found[missing] = broken if missing else LinkRow(url.address, state, end.status or url.status, reason)
            row = found[missing]
            row.text = row.text or text
            if source not in row.found_on[-1:]:
                row.found_on.append(source)
    return [found[fragment] for fragment in sorted(found)]


def _anchors_of(url: Url) -> frozenset[str] | None:
    """None if they are not known: the page is not stored, is no HTML, or came in a file that does not list them."""
    if url.state not in SHOWN or not (page := Page.objects.filter(url=url, kind__in=("html", "news")).first()):
        return None
    anchors = content.decode("", page.content).anchors
    return frozenset(anchors) if anchors or url.extractor else None


def as_json(links: Iterable[LinkRow]) -> Iterator[str]:
    yield "["
    for number, link in enumerate(links):
        yield f"{',' if number else ''}\n{orjson.dumps(asdict(link)).decode()}"
    yield "\n]\n"


def as_csv(links: Iterable[LinkRow]) -> Iterator[str]:
    yield from csv_lines([("url", "state", "status", "reason", "text", "found_on")])
    yield from csv_lines((k.url, k.state, k.status or "", k.reason, k.text, " ".join(k.found_on)) for k in links)
