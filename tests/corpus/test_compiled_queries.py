from searchsite.corpus.db.compiled_queries import Ids, compiled, integer, text
from searchsite.corpus.models import Page
from searchsite.text.ids import stable_id
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import page_html

COLUMNS = ("url_id", "stored_at", "published", "frame_pending", "url__title")
pages = compiled(
    lambda: Page.objects.filter(url__title=text(2), url__in=Ids(0), length__gt=integer(1)).values_list(*COLUMNS)
)


def test_each_call_gives_what_the_orm_gives_now(on_each_database):
    title, ids = "It's 100%s", [stable_id(ORIGIN + path) for path in ("/a", "/b")]
    assert pages(ids, 0, title) == []

    store(
        {"/a": page_html("/a", title=title), "/b": page_html("/b"), "/c": page_html("/c", title=title)}, refresh=False
    )

    assert pages(ids, 0, title) == [Page.objects.values_list(*COLUMNS).get(url=ids[0])]
    assert pages([], 0, title) == pages(ids, 1000, title) == []
