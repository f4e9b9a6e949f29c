"""The robots.txt that each site's hosts last gave, so that a ban can be explained without a request."""

from functools import lru_cache

from searchsite.corpus.models import Site
from searchsite.crawls.models import RobotsFile
from searchsite.text.urls import parts_of
from searchsite.text.urls.robots import RobotsRules

_parsed = lru_cache(maxsize=8)(RobotsRules)


def store(site_id: int, origin: str, agent: str, body: bytes) -> None:
    """`body` is empty for a host that has no robots.txt."""
    files = RobotsFile.objects.filter(origin=origin)
    if not body:
        files.delete()
    elif not files.update(agent=agent, body=body) and Site.objects.filter(id=site_id).exists():
        new = RobotsFile(site_id=site_id, origin=origin, agent=agent, body=body)
        RobotsFile.objects.bulk_create([new], ignore_conflicts=True)  # another run may have read it too


def body_of(origin: str) -> bytes:
    return bytes(RobotsFile.objects.filter(origin=origin).values_list("body", flat=True).first() or b"")


def disallows(url: str) -> bool:
    file = RobotsFile.objects.filter(origin=parts_of(url).origin).first()
    return file is not None and not _parsed(bytes(file.body), file.agent).allows(url)
