"""Sites that overlap."""

import pytest

from searchsite.corpus.access.visibility import visible_urls
from searchsite.corpus.models import Page, Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.options import PARSERS
from searchsite.corpus.viewers import OPERATOR, STRANGER, Viewer
from searchsite.errors import InputError
from searchsite.search import engine, refresh
from tests.support.installation import path_of

HR, CLERK = Viewer(True, frozenset({"hr"})), Viewer(True)


def test_the_innermost_restricted_site_decides(orbweave):
    Site.objects.create(seed="https://a.org/")
    Site.objects.create(seed="https://a.org/in/", visible="board", exclude="/in/open/*")
    Site.objects.create(seed="https://a.org/in/hr/", visible="hr")
    Site.objects.create(seed="https://a.org/in/guide/")
    Site.objects.create(seed="https://b.org/", visible="users", scope="web")
    urls = [f"https://a.org/{path}" for path in ("x", "in/open/x", "in/guide/x", "in/hr/x")] + ["HTTP://b.org/x#y"]

    assert [[url in visible_urls(urls, viewer) for url in urls] for viewer in (STRANGER, CLERK, HR, OPERATOR)] == [
        [True, True, False, False, False],
        [True, True, False, False, True],
        [True, True, False, True, True],
        [True] * 5,
    ]


@pytest.mark.parametrize("text", ["", " , ", "public,hr", "hr, users"])
def test_a_doubtful_visibility_is_refused(text):
    with pytest.raises(InputError, match="visible must be"):
        PARSERS["visible"](text)


def test_a_restricted_site_owns_its_scope_and_takes_its_text_along(orbweave, site):
    site.page("/", links=["/tea", "/hr/"])
    site.page("/tea", "salary oolong")
    site.page("/hr/", links=["bands"])
    site.page("/hr/bands", "salary zanzibar")

    def found(viewer):
        return sorted(path_of(each.url) for each in engine.search("salary", viewer=viewer).results)

    assert "is private" not in orbweave.crawl(seeds=site.url("/"), cookie="a=b", visible="public").out
    assert "is private" not in orbweave.crawl(seeds=site.url("/hr/"), cookie="c=d", visible="hr").out
    assert (found(STRANGER), found(HR)) == (["/tea"], ["/hr/bands", "/tea"])

    site.asked.clear()
    orbweave.crawl(seeds=site.url("/"))
    assert not any("/hr/" in str(request) for request in site.asked)
    assert found(HR) == ["/hr/bands", "/tea"]

    outer, inner = Site.objects.order_by("seed")
    registry.change(inner, {"visible": "public"})
    registry.change(outer, {})  # it holds the folder again
    assert outer.urls.filter(url__address=site.url("/hr/bands"), refusal="").exists()
    registry.remove(Site.objects.get(id=inner.id))
    refresh.refresh_all()
    assert found(OPERATOR) == ["/tea"]
    assert Page.objects.count() == 2
