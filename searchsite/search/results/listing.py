"""From hits to what a person sees."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from searchsite.corpus import content
from searchsite.corpus.models import Page, Url
from searchsite.corpus.states import State
from searchsite.search.query.matching import counted_words
from searchsite.search.query.parser import Tree
from searchsite.search.ranking.scoring import Hit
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


def results_of(hits: Sequence[Hit], tree: Tree, idfs: Mapping[str, float]) -> list[Result]:
    """A page that was removed since the index last caught up is left out."""
    if not hits:
        return []
    ids = [hit.url_id for hit in hits]
    stored = Page.objects.filter(url__among=ids, url__state=State.INDEXED).values_list(
        "url_id", "url__address", "url__title", "url__children", "published", "author", "lang", "kind", "stored_at",
        "content",
    )  # fmt: skip
    pages = {row[0]: row[1:] for row in stored}
    copies = defaultdict(list)
    aliases = Url.objects.filter(target__among=ids, target__isnull=False, state=State.DUPLICATE)
    for url_id, address in aliases.values_list("target_id", "address")[: 100 * MOST_COPIES]:
        copies[url_id].append(address)

    keys, plain_query = counted_words(tree), " ".join(text.text for text in tree.wanted)
    highlighters = {lang: Highlighter(tree, lang, idfs) for lang in {page[5] for page in pages.values()}}
    results = []
    for hit in hits:
        if hit.url_id not in pages:
            continue
        address, title, children, published, author, lang, kind, stored_at, encoded = pages[hit.url_id]
        document = content.decode(title, encoded)
        snippet, title = snippet_of(document, highlighters[lang], plain_query), title_of(document, address)
        results.append(
            Result(
                url=address,
                link=with_fragment(address, snippet.anchor),
                title=title,
                section="" if snippet.section in title else snippet.section,
                snippet=snippet.text,
                highlights=snippet.highlights,
                title_highlights=highlighters[lang].spans(title),
                score=hit.score,
                matches=matches_of(keys, document),
                children=children,
                published=published,
                stored_at=stored_at,
                author=author,
                lang=lang,
                kind=kind,
                also=sorted(copies[hit.url_id])[:MOST_COPIES],
                parts=hit.parts,
                factors=hit.factors,
            )
        )
    return results


def title_of(document: Document, address: str) -> str:
    return document.title or document.first_heading()[:200] or readable(address).rstrip("/").rpartition("/")[2]
