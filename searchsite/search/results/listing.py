"""From hits to what a person sees."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from searchsite.corpus import content
from searchsite.corpus.models import Page, Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.viewers import STRANGER, Viewer, access_of
from searchsite.search.query.matching import counted_words
from searchsite.search.query.parser import Tree
from searchsite.search.query.synonyms import for_highlighting
from searchsite.search.ranking.hits import Hit
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.snippets import snippet_of
from searchsite.text.counting import matches_of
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
    stored = Page.objects.filter(url__among=[hit.url_id for hit in hits], url__state__in=STORED)
    stored = stored.exclude(unavailable_after__lte=timezone.now())
    pages = {page.url_id: page for page in stored.select_related("url").defer("sketch")}
    access = access_of(viewer)
    memberships = access.directory.of_addresses({pk: page.url.address for pk, page in pages.items()})
    pages = {pk: page for pk, page in pages.items() if access.allows(memberships[pk])}
    groups = _groups_of([page.url for page in pages.values()])
    visible_copies = access.visible_urls(set().union(*groups.values()))
    keys, plain_query = counted_words(tree), " ".join(text.text for text in tree.wanted)
    marked = for_highlighting(tree)
    highlighters = {lang: Highlighter(marked, lang, idfs) for lang in {page.lang for page in pages.values()}}

    def result_of(hit: Hit, page: Page) -> Result:
        url, highlighter = page.url, highlighters[page.lang]
        document = content.decode(url.title, page.content)
        passage = range(hit.passage.start, hit.passage.end) if hit.passage else None
        snippet = snippet_of(document, highlighter, plain_query, passage, bool(passage) and hit.passage_is_by_meaning)
        title = title_of(document, url.address)
        return Result(
            url=url.address,
            link=with_fragment(url.address, snippet.anchor),
            title=title,
            section="" if snippet.section in title else snippet.section,
            snippet=snippet.text,
            highlights=snippet.highlights,
            title_highlights=highlighter.spans(title),
            score=hit.score,
            matches=matches_of(keys, document),
            children=url.children,
            published=page.published,
            stored_at=page.stored_at,
            author=page.author,
            lang=page.lang,
            kind=page.kind,
            also=sorted(groups[url.target_id or url.id] & visible_copies - {url.address})[:MOST_COPIES],
            parts=hit.parts,
            factors=hit.factors,
            passage=snippet.text if document.noarchive else snippet.passage,
            noarchive=document.noarchive,
            source=site.source if (site := access.site_of(memberships[url.id])) else "",
            pinned=hit.pinned,
        )

    return [result_of(hit, pages[hit.url_id]) for hit in hits if hit.url_id in pages]


def _groups_of(urls: list[Url]) -> dict[int, set[str]]:
    """The addresses of the pages that are copies of each other, by the id of their original."""
    groups = defaultdict(set)
    for url in urls:
        if url.target:
            groups[url.target.id].add(url.target.address)
    originals = [url.target_id or url.id for url in urls]
    copies = Url.objects.filter(target__among=originals, target__isnull=False, state=State.DUPLICATE)
    for original, address in copies.values_list("target_id", "address")[: 100 * MOST_COPIES]:
        groups[original].add(address)
    return groups


def title_of(document: Document, address: str) -> str:
    return document.title or document.first_heading()[:200] or readable(address).rstrip("/").rpartition("/")[2]
