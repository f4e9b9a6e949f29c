import io

import pytest

from searchsite.corpus.models import Site
from searchsite.errors import InputError
from searchsite.sources.owners.site_file import SiteFile
from tests.web.pages import owners_file

ROOT = "https://example.org/"


def check(content):
    return SiteFile.check(io.BytesIO(content), "the file")


@pytest.mark.parametrize(
    "fields",
    [
        {"readers": []},
        {"Visible": "hr"},
        {"meta": {"accessControl": ["hr"]}},
        {"blocks": [{"text": "Pay", "allowed_users": ["ann"]}]},
    ],
)
def test_a_page_that_says_who_may_see_it_is_refused(fields):
    with pytest.raises(InputError, match="line 2: a file cannot say who may see"):
        check(owners_file(ROOT, {"a": {}, "b": fields}))


def test_so_is_a_closing_line():
    with pytest.raises(InputError, match=r'line 2: .* "visibility"'):
        check(owners_file(ROOT, {"a": {}}).replace(b'"pages"', b'"visibility": "hr", "pages"'))


def test_a_pages_own_words_are_no_fields():
    page = {"title": "private", "keywords": ["readers"], "quotable": {"Readers": ""}, "category": "access"}
    assert check(owners_file(ROOT, {"a": page})).urls == [ROOT + "a"]


def test_a_file_that_was_crawled_with_credentials_makes_a_private_site(orbweave, site, tmp_path):
    site.page("/", "otter")
    orbweave.crawl("site", "-O", tmp_path / "site.jsonl", url=site.url(), cookie="a=b")

    assert "is private" in orbweave.manage("import_site", tmp_path / "site.jsonl").out

    assert (Site.objects.get().documents.count(), orbweave.search("otter")) == (1, [])
