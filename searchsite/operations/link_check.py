"""Every link of the stored pages, as active, broken or unchecked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field

import orjson
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Replace

from searchsite.corpus import content, rows
from searchsite.corpus.frontier.protocol import MAX_REDIRECTS
from searchsite.corpus.models import Link, Page, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, VISIBLE_LINKS, State
from searchsite.text.documents import Mention
from searchsite.text.spreadsheets import csv_lines
from searchsite.text.urls import names_anchor
from searchsite.text.urls.scope import REFUSALS

ACTIVE, BROKEN, UNCHECKED = STATES = ("active", "broken", "unchecked")
REFUSED = (401, 403, 407, 429, 451, 999)  # the page may well be there, for a person
NOT_THE_LINKS_FAULT = ("robots.txt answered", "Retry-After", "the proxy", "it answers 429")
TARGETS_AT_ONCE = 200


@dataclass
class LinkRow:
    url: str
    state: str
    status: int | None
    reason: str
    text: str = ""
    found_on: list[str] = field(default_factory=list)


def check_links(site: Site | None = None, state: str = "") -> Iterator[LinkRow]:
    """In the order of their URLs."""
    links = Link.objects.filter(kind__in=VISIBLE_LINKS)
    if site:
        links = links.filter(source__in=site.urls.filter(refusal="").values("url_id"))
    for ids in rows.batches(_targets_of(links, state), TARGETS_AT_ONCE):
        urls = Url.objects.in_bulk(ids)
        ends = {url.id: _end_of(url) for url in urls.values()}
        refusals = dict(
            SiteUrl.objects.filter(url__among=[end.id for end in ends.values()]).values_list("url", "refusal")
        )
        verdicts = {pk: _verdict(end, refusals.get(end.id, "")) for pk, end in ends.items()}
        # Only an active page's links can differ from it in state, and only by a fragment.
        wanted = [
            pk for pk in urls if state in ("", verdicts[pk][0]) or (state == BROKEN and verdicts[pk][0] == ACTIVE)
        ]
        inbound = defaultdict(list)
        found = links.filter(target__among=wanted).values_list("target_id", "source__address", "mentions")
        for target_id, source, mentions in found:
            inbound[target_id].append((source, content.decode_mentions(mentions)))
        for pk in ids:
            if pk in inbound:
                rows_of_url = _rows_of(urls[pk], ends[pk], verdicts[pk], sorted(inbound[pk]))
                yield from (row for row in rows_of_url if state in ("", row.state))


def _targets_of(links: QuerySet[Link], state: str) -> list[int]:
    """Those that may have a link in that state. On a large site, nearly all are plainly active."""
    targets = Url.objects.filter(Exists(links.filter(target=OuterRef("id"))))
    doubtful = ~Q(state=State.INDEXED, status=200, failures=0, reason="")
    if state == BROKEN:  # a mention is stored as ["fragment", …]
        named = links.alias(rest=Replace("mentions", Value('["",'), Value("-"), output_field=TextField()))
        targets = targets.filter(doubtful | Q(id__in=named.filter(rest__contains='["').values("target_id")))
    elif state == UNCHECKED:
        targets = targets.filter(doubtful)
    return list(targets.order_by("address").values_list("id", flat=True))


def _end_of(url: Url) -> Url:
    for _ in range(MAX_REDIRECTS + 2):
        if url.state == State.REDIRECT and url.target:
            url = url.target
    return url


def _verdict(end: Url, refusal: str) -> tuple[str, str]:
    if end.status in REFUSED or end.state == State.BLOCKED or any(sign in end.reason for sign in NOT_THE_LINKS_FAULT):
        return UNCHECKED, end.reason
    if end.state in (State.GONE, State.FAILED) or end.failures:
        return BROKEN, end.reason
    if end.state == State.REDIRECT:
        return BROKEN, "a redirect loop"
    if end.status is None:
        return UNCHECKED, end.reason or REFUSALS.get(refusal, "not fetched")
    return ACTIVE, ""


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
    if url.state not in STORED or not (page := Page.objects.filter(url=url, kind__in=("html", "news")).first()):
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
