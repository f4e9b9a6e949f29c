"""A page stays stored as long as any site holds it."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from searchsite.corpus import rows
from searchsite.corpus.models import Host, HostLink, Installation, Link, SiteUrl, Url
from searchsite.corpus.states import State
from searchsite.corpus.writer import PageWriter


def release(installation: Installation, writer: PageWriter, url_ids: Iterable[int]) -> None:
    """A site no longer holds these URLs: remove the pages that no other holds. Call this under the write lock."""
    held = SiteUrl.objects.filter(url=OuterRef("id"), refusal="")
    unheld: list[tuple[bool, str]] = []
    for batch in rows.batches(url_ids, 10_000):
        urls = Url.objects.filter(~Exists(held), id__among=batch).exclude(state=State.UNKNOWN)
        unheld += ((state != State.DUPLICATE, address) for state, address in urls.values_list("state", "address"))
    # Copies go first, so that none is promoted only to be removed.
    writer.forget(installation, (address for _, address in sorted(unheld)))


def sweep() -> None:
    """Delete the addresses and hosts that nothing refers to."""
    url = OuterRef("id")
    rows.delete(
        Url.objects.filter(
            ~Exists(SiteUrl.objects.filter(url=url)),
            ~Exists(Link.objects.filter(target=url)),
            ~Exists(Url.objects.filter(target=url, target__isnull=False)),
            state=State.UNKNOWN,
        )
    )
    rows.delete(
        Host.objects.exclude(id__in=Url.objects.values("host"))
        .exclude(id__in=HostLink.objects.values("source"))
        .exclude(id__in=HostLink.objects.values("target"))
    )
