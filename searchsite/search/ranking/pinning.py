"""Pinned pages come before the other results, in every order."""

from searchsite.corpus.access.visibility import address_at, visible_to
from searchsite.corpus.db.compiled_queries import compiled, text
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing.redirect_chains import chains_from
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Query, among, any_of, filtered
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.models import Pin
from searchsite.search.query.flags import with_flags
from searchsite.search.query.matching import allowed_by
from searchsite.search.query.parser import Tree
from searchsite.search.ranking.hits import Hit
from searchsite.text.ids import stable_id
from searchsite.text.inputs.curation import key_of

Pinned = dict[int, int]  # the URL id of each pinned page by its group of copies, in the pins' order

_pinned_urls = compiled(lambda: Pin.objects.filter(key=text(0)).order_by("id").values_list("url"))


def pinned_for(tree: Tree, reader: Reader) -> Pinned:
    """The query's pins that are in the index, and that its filters, quotes and exclusions leave."""
    tree = with_flags(tree, reader)
    urls = [url for (url,) in _pinned_urls(key_of(tree.words))]
    return allowed_among(urls, tree, reader) if urls else {}


def is_indexed(url: str, viewer: Viewer) -> bool:
    return visible_to(viewer).filter(id__among=_pages_at([url], viewer), state__in=SHOWN).exists()


def _pages_at(urls: list[str], viewer: Viewer) -> list[int]:
    """A pin follows redirects. It stays on a copy, since that is the address that the operator chose."""
    return [chain[-1] for chain in chains_from([stable_id(address_at(url, viewer)) for url in urls]).values()]


def allowed_among(urls: list[str], tree: Tree, reader: Reader) -> Pinned:
    url_ids = _pages_at(urls, filter_of(reader).access.viewer)
    [found] = reader.search(
        Search(filtered(among(url_ids), allowed_by(tree, reader)), len(url_ids), numbers=("group",))
    )
    groups = dict(zip(found.ids, found.numbers["group"], strict=True))
    pinned: Pinned = {}
    for url_id in filter(groups.__contains__, url_ids):
        pinned.setdefault(groups[url_id], url_id)
    return pinned


def with_pinned(pages: Query, pinned: Pinned) -> Query:
    return any_of([pages, among(pinned.values())]) if pinned else pages


def pinned_first(hits: list[Hit], pinned: Pinned) -> list[Hit]:
    """`hits` start at the first result. A pin has the best score among them, so sorting by score keeps it first."""
    score, own = hits[0].score if hits else 1.0, {hit.group: hit for hit in hits}
    first = []
    for group, url_id in pinned.items():
        passage = own[group].as_copy(url_id).passage if group in own else None
        first.append(Hit(url_id, score, {"pin": score}, original=group, passage=passage, pinned=True))
    return first + [hit for hit in hits if hit.group not in pinned]
