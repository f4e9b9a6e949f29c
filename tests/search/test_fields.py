"""One row in the table of fields is all that a filter and its facet need."""

import pytest

from searchsite.search import engine, fields
from searchsite.search.backends.embedded.schema import schema
from searchsite.search.indexing import indexer
from searchsite.search.query.parser import parse
from searchsite.web.api import api
from searchsite.web.mcp.tools import TOOLS
from tests.search.backends.test_contract import BACKENDS
from tests.support.corpus import store
from tests.support.installation import path_of
from tests.support.web_server import page_html
from tests.web.visitors import links, texts, visitor

TOPIC = fields.Keyword(
    "topic",
    lambda page: page.document.keywords,
    many=True,
    label="Topic",
    example='"sea otters"',
    finds="on a topic",
)


def on_topics(name, topics):
    return f'<meta name="keywords" content="{topics}">' + page_html(name, "kelp")


PAGES = {
    "/both": on_topics("both", "sea otters, sea urchins, sea otters"),
    "/otters": on_topics("otters", "sea otters"),
    "/copy": on_topics("otters", "sea otters"),
    "/sea": on_topics("sea", "sea"),
    "/none": page_html("none", "kelp"),
}


def forget_the_table():
    schema.cache_clear()
    fields.version.cache_clear()


@pytest.fixture(params=BACKENDS)
def with_topics(request, new_installation):
    """The row is added to an installation that has an index already."""
    orbweave = new_installation(**(request.getfixturevalue("in_opensearch") if request.param == "opensearch" else {}))
    store(PAGES)
    fields.FIELDS.append(TOPIC)
    forget_the_table()
    try:
        indexer.catch_up()
        yield orbweave
    finally:
        fields.FIELDS.remove(TOPIC)
        forget_the_table()


def test_a_new_row_filters_and_counts_values_with_spaces(with_topics):
    def found(filters):
        results = engine.search(f"kelp {filters}").results
        return {path_of(url) for result in results for url in (result.url, *result.also)}

    answer = with_topics.api("search", q="kelp", facets=True)
    assert (answer["total"], answer["facets"]["topic"]) == (4, {"sea otters": 2, "sea": 1, "sea urchins": 1})
    assert found('topic:"sea otters"') == {"/both", "/otters", "/copy"}
    assert found('topic:"sea otters" topic:"sea urchins"') == {"/both"}
    assert found('topic:sea OR topic:"sea urchins"') == {"/both", "/sea"}
    assert found('-topic:"sea otters"') == {"/sea", "/none"}

    page = visitor().get("/search", {"q": "kelp"})
    assert texts(page, "#facets h2, #facets a")[-4:] == ["Topic", "sea otters 2", "sea 1", "sea urchins 1"]
    narrowed = visitor().get("/search" + links(page, "#facets a")[-3])
    assert texts(narrowed, "#facets a")[-2:] == ["sea otters ✕ remove", "sea urchins 1"]
    assert 'topic:"sea otters"' in texts(visitor().get("/help"), "code")


@pytest.mark.parametrize("name", fields.filters())
def test_programs_are_told_of_each_filter_by_an_example_that_works(name):
    example = f"{name}:{fields.filters()[name].example}"
    query, *_ = api.get_openapi_schema()["paths"]["/api/search"]["get"]["parameters"]
    assert example in query["description"]
    assert example in TOOLS["search"].description
    assert [each.name for each in parse(example).filters] == [name]
