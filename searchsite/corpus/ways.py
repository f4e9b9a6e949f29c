"""The way from a seed to a page."""

from collections.abc import Collection

from searchsite.corpus.models import SiteUrl, Url
from searchsite.corpus.states import State

LONGEST_WAY_SHOWN = 60


def nearest_holder(url_id: int) -> SiteUrl | None:
    """Of the sites that know the URL, one that holds it before one that refuses it, and then the nearest."""
    holders = SiteUrl.objects.filter(url=url_id).select_related("site", "url")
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


def parent_of(holder: SiteUrl) -> str | None:
    """The page that links here, or to a redirect that leads here."""
    before = way_to(holder, holder.redirects + 1)
    return next((url.address for url in reversed(before) if url.state != State.REDIRECT), None)


def ways_to(url_ids: Collection[int]) -> dict[int, tuple[int, str | None]]:
    """Each URL's depth and parent."""
    holders = filter(None, map(nearest_holder, url_ids))
    return {holder.url_id: (holder.depth, parent_of(holder)) for holder in holders}
