"""From hits to what a person sees."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.viewers import STRANGER, Viewer, access_of
from searchsite.search.query.matching import counted_words
from searchsite.search.query.parser import Tree
from searchsite.search.query.synonyms import for_highlighting
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.prepared_pages import prepared
from searchsite.search.results.snippets import snippet_in
from searchsite.text.documents import Document
from searchsite.text.urls import readable, with_fragment

MOST_COPIES = 50


@dataclass
class Result:
    url: str
    link: str
    title: str
    section: str
    snippet: str
    highlights: list[Span]
    title_highlights: list[Span]
    score: float
    matches: int
    children: int
    published: datetime | None
    stored_at: datetime
    author: str
    lang: str
    kind: str
    also: list[str] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)
    passage: str = ""  # the text of the section that the snippet is from
    noarchive: bool = False
    source: str = ""
    pinned: bool = False


class _Stored(NamedTuple):
    id: int
    address: str
    title: str
    children: int
    target_id: int | None
    target_address: str | None
    kind: str
    lang: str
    author: str
    published: datetime | None
    stored_at: datetime
    unavailable_after: datetime | None
    content: bytes


@compiled
def _stored_pages() -> QuerySet[Any, Any]:
    of_url = ("id", "address", "title", "children", "target_id", "target__address")
    of_page = (f"page__{name}" for name in _Stored._fields[len(of_url) :])
    return Url.objects.filter(id__in=Ids(0), state__in=STORED, page__isnull=False).values_list(*of_url, *of_page)


@compiled
def _copies() -> QuerySet[Any, Any]:
    copies = Url.objects.filter(target__in=Ids(0), target__isnull=False, state=State.DUPLICATE)
    return copies.values_list("target_id", "address")[: 100 * MOST_COPIES]


def standing(hit: Hit) -> tuple[int, float]:
    """Lower is better. The index's sums differ in their last digits with the order of adding."""
    return -hit.tier, -float(f"{hit.score:.6g}")


def in_order(hits: list[Hit], start: int, end: int) -> list[Hit]:
    """A slice of the hits, best first. Ties go by URL, so that a page of results is the same on every machine."""
    hits = sorted(hits, key=standing)
    if not (wanted := hits[start:end]):
        return []
    first, last = standing(wanted[0]), standing(wanted[-1])
    around = [hit for hit in hits if first <= standing(hit) <= last]
    if len({standing(hit) for hit in around}) == len(around):
        return wanted
    addresses = dict(Url.objects.filter(id__among=[hit.url_id for hit in around]).values_list("id", "address"))
    skipped = start - sum(standing(hit) < first for hit in hits[:start])
    return sorted(around, key=lambda hit: (standing(hit), addresses.get(hit.url_id, "")))[skipped:][: len(wanted)]


def results_of(hits: Sequence[Hit], tree: Tree, idfs: Mapping[str, float], viewer: Viewer = STRANGER) -> list[Result]:
    """A page that was removed or hidden since the index last caught up is left out."""
    if not hits:
        return []
    found, now = map(_Stored._make, _stored_pages([hit.url_id for hit in hits])), timezone.now()
    pages = {page.id: page for page in found if page.unavailable_after is None or page.unavailable_after > now}
    access = access_of(viewer)
    memberships = access.directory.of_addresses({pk: page.address for pk, page in pages.items()})
    pages = {pk: page for pk, page in pages.items() if access.allows(memberships[pk])}
    sources = {each: site.source for each in set(memberships.values()) if (site := access.site_of(each))}
    groups = _groups_of(pages.values())
    visible_copies = access.visible_urls(set().union(*groups.values()))
    keys, plain_query = counted_words(tree), " ".join(text.text for text in tree.wanted)
    marked = for_highlighting(tree)
    highlighters = {lang: Highlighter(marked, lang, idfs) for lang in {page.lang for page in pages.values()}}

    def result_of(hit: Hit, page: _Stored) -> Result:
        text, highlighter = prepared(page.title, page.content), highlighters[page.lang]
        document = text.document
        passage = range(hit.passage.start, hit.passage.end) if hit.passage else None
        snippet = snippet_in(text, highlighter, plain_query, passage, bool(passage) and hit.passage_is_by_meaning)
        title = title_of(document, page.address)
        return Result(
            url=page.address,
            link=with_fragment(page.address, snippet.anchor),
            title=title,
            section="" if snippet.section in title else snippet.section,
            snippet=snippet.text,
            highlights=snippet.highlights,
            title_highlights=highlighter.spans(title),
            score=hit.score,
            matches=text.matches(keys),
            children=page.children,
            published=page.published,
            stored_at=page.stored_at,
            author=page.author,
            lang=page.lang,
            kind=page.kind,
            also=sorted(groups[page.target_id or page.id] & visible_copies - {page.address})[:MOST_COPIES],
            parts=hit.parts,
            factors=hit.factors,
            passage=snippet.text if document.noarchive else snippet.passage,
            noarchive=document.noarchive,
            source=sources.get(memberships[page.id], ""),
            pinned=hit.pinned,
        )

    return [result_of(hit, pages[hit.url_id]) for hit in hits if hit.url_id in pages]


def _groups_of(pages: Collection[_Stored]) -> dict[int, set[str]]:
    """The addresses of the pages that are copies of each other, by the id of their original."""
    groups = defaultdict(set)
    for page in pages:
        if page.target_id and page.target_address:
            groups[page.target_id].add(page.target_address)
    for original, address in _copies([page.target_id or page.id for page in pages]):
        groups[original].add(address)
    return groups


def title_of(document: Document, address: str) -> str:
    return document.title or document.first_heading()[:200] or readable(address).rstrip("/").rpartition("/")[2]
