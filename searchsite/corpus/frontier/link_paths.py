"""The path of links from a seed to a page."""

from collections.abc import Collection
from itertools import pairwise

from searchsite.corpus.models import Link, SiteUrl, Url
from searchsite.corpus.states import State, Via
from searchsite.corpus.viewers import STRANGER, Viewer, access_of

LONGEST_WAY_SHOWN = 60


def nearest_holder(url_id: int, hidden: Collection[int] = ()) -> SiteUrl | None:
    """Of the sites that know the URL, one that holds it before one that refuses it, and then the nearest.
    `hidden` are the ids of sites to leave out."""
    holders = SiteUrl.objects.filter(url=url_id).exclude(site__in=hidden).select_related("site", "url")
    return min(holders, key=lambda holder: (bool(holder.refusal), holder.depth, holder.site_id), default=None)


def way_to(holder: SiteUrl, most: int = LONGEST_WAY_SHOWN) -> list[Url]:
    """The URLs before this one, from the seed on, redirects and sitemaps included."""
    way: list[Url] = []
    step: SiteUrl | None = holder
    while step and step.parent_id and len(way) < most:
        step = SiteUrl.objects.filter(site=holder.site_id, url=step.parent_id).select_related("url").first()
        if step is None or step.url in way:
            break
        way.insert(0, step.url)
    return way


def still_leads_to(holder: SiteUrl, way: list[Url]) -> bool:
    """Whether each link on the way is still there: a page keeps its last way when its last link is removed."""
    ids = [*(url.id for url in way), holder.url_id]
    # What a sitemap or a feed names is not stored as its links.
    listed = SiteUrl.objects.filter(site=holder.site_id, url__among=ids, via=Via.LISTING).values_list("url", flat=True)
    links = Link.objects.filter(source__among=ids, target__among=ids).values_list("source", "target")
    return {step for step in pairwise(ids) if step[1] not in listed} <= set(links)


def parent_of(holder: SiteUrl) -> str | None:
    """The page that links here, or to a redirect that leads here."""
    before = way_to(holder, holder.redirects + 1)
    return next((url.address for url in reversed(before) if url.state != State.REDIRECT), None)


def ways_to(url_ids: Collection[int], viewer: Viewer = STRANGER) -> dict[int, tuple[int, str | None]]:
    """Each URL's depth and parent."""
    credentials = access_of(viewer)
    holders = filter(None, (nearest_holder(url_id, credentials.hidden) for url_id in url_ids))
    ways = {holder.url_id: (holder.depth, parent_of(holder)) for holder in holders}
    visible = credentials.visible_urls(parent for _, parent in ways.values() if parent)
    return {url_id: (depth, parent if parent in visible else None) for url_id, (depth, parent) in ways.items()}
