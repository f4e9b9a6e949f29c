"""The sample site, which the server serves to its own crawler until there is a real one."""

from pathlib import Path

from searchsite.config import ROOT
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed
from searchsite.search import refresh

PREFIX = "/sample/"
# Three pages lie one link deeper, for an on-demand crawl to find.
OPTIONS = {"is_sample": True, "depth": 2, "delay": 0.0}


def folder() -> Path:
    packaged = Path(__file__).parent.parent / "sample-site"
    return packaged if packaged.is_dir() else ROOT / "fixtures" / "sample"


def offer(origin: str) -> list[Site]:
    """The sample as a site to crawl, if there is no other."""
    seed = f"{origin}{PREFIX}index.html"
    _remove(list(Site.objects.filter(is_sample=True).exclude(seed=seed)))  # it was served on another port
    return [] if registry.listed().exists() else registry.remember([Seed(seed)], None, OPTIONS)


def retire() -> None:
    samples = list(Site.objects.filter(is_sample=True))
    if samples and registry.listed().filter(is_sample=False).exists():
        _remove(samples)


def _remove(samples: list[Site]) -> None:
    for site in samples:
        registry.remove(site)
        refresh.refresh_all()
