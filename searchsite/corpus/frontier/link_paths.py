"""The path of links from a seed to a page."""

from collections.abc import Collection
from itertools import pairwise

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.models import Link, SiteUrl, Url
from searchsite.corpus.states import State, Via
from searchsite.corpus.viewers import STRANGER, Viewer

LONGEST_WAY_SHOWN = 60


def nearest(url_id: int, hidden: Collection[int] = ()) -> SiteUrl | None:
    """Of the sites that know the URL, one that admits it before one that refuses it, and then the nearest.
    `hidden` are the ids of sites to leave out."""
    site_urls = SiteUrl.objects.filter(url=url_id).exclude(site__in=hidden).select_related("site", "url")
    return min(site_urls, key=lambda site_url: (bool(site_url.refusal), site_url.depth, site_url.site_id), default=None)


def way_to(site_url: SiteUrl, most: int = LONGEST_WAY_SHOWN) -> list[Url]:
    """The URLs before this one, from the seed on, redirects and sitemaps included."""
    way: list[Url] = []
    step: SiteUrl | None = site_url
    while step and step.parent_id and len(way) < most:
        step = SiteUrl.objects.filter(site=site_url.site_id, url=step.parent_id).select_related("url").first()
        if step is None or step.url in way:
            break
        way.insert(0, step.url)
    return way


def still_leads_to(site_url: SiteUrl, way: list[Url]) -> bool:
    """Whether each link on the way is still there: a page keeps its last way when its last link is removed."""
    ids = [*(url.id for url in way), site_url.url_id]
    # What a sitemap or a feed names is not stored as its links.
    listed = SiteUrl.objects.filter(site=site_url.site_id, url__among=ids, via=Via.LISTING).values_list(
        "url", flat=True
    )
    links = Link.objects.filter(source__among=ids, target__among=ids).values_list("source", "target")
    return {step for step in pairwise(ids) if step[1] not in listed} <= set(links)


def parent_of(site_url: SiteUrl) -> str | None:
    """The page that links here, or to a redirect that leads here."""
    before = way_to(site_url, site_url.redirects + 1)
    return next((url.address for url in reversed(before) if url.state != State.REDIRECT), None)


def ways_to(url_ids: Collection[int], viewer: Viewer = STRANGER) -> dict[int, tuple[int, str | None]]:
    """Each URL's depth and parent."""
    access = access_of(viewer)
    site_urls = filter(None, (nearest(url_id, access.hidden_sites) for url_id in url_ids))
    ways = {each.url_id: (each.depth, parent_of(each)) for each in site_urls}
    visible = access.known_urls(parent for _, parent in ways.values() if parent)
    return {url_id: (depth, parent if parent in visible else None) for url_id, (depth, parent) in ways.items()}
