import pytest

from searchsite.corpus.models import Site, Url, WordUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.errors import InputError
from searchsite.search import refresh


def test_a_known_site_keeps_the_options_that_are_not_given_again(orbweave):
    seeds = [parse_seed("https://example.org/")]
    registry.remember(seeds, None, {"depth": 2, "exclude": "*.pdf"})
    registry.remember(seeds, None, {"depth": 3})
    assert list(Site.objects.values_list("depth", "exclude")) == [(3, "*.pdf")]


def test_a_site_is_found_without_its_scheme(orbweave):
    [site] = registry.remember([parse_seed("http://example.org/docs/")], None, {})
    assert registry.find("example.org/docs/") == site
    with pytest.raises(InputError, match="not a known site"):
        registry.find("example.org")


def test_blocking_or_removing_a_site_removes_its_pages(on_each_database, site, new_site):
    other = new_site()
    site.tree(3, "otter")
    other.page("/", "otter", [site.url()])
    on_each_database.crawl(seeds=f"{site.url()},{other.url()}")

    registry.change(registry.find(site.url()), {"blocked": True})
    refresh.refresh_all()
    assert on_each_database.search("otter") == ["/"]
    with pytest.raises(InputError, match="is blocked"):
        registry.remember([parse_seed(site.url())], None, {})

    registry.remove(registry.find(other.url()))
    refresh.refresh_all()
    assert (on_each_database.search("otter"), Url.objects.count(), WordUrl.objects.count()) == ([], 0, 0)
