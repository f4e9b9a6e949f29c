import pytest

from searchsite.corpus.models import Change, Host, Url
from searchsite.corpus.writing import changes, copies
from searchsite.corpus.writing.writer import finish_writing
from searchsite.text.ids import stable_id
from tests.support.corpus import ORIGIN, store
from tests.support.web_server import page_html

SAME = page_html("same")


def logged_by(pages):
    start = changes.head()
    store(pages, refresh=False)
    return set(changes.urls_between(start, changes.head()))


def ids(*paths):
    return {stable_id(ORIGIN + path) for path in paths}


def test_every_copy_whose_text_state_or_original_changes_is_logged(orbweave):
    store(dict.fromkeys(["/bb", "/ccc"], SAME), refresh=False)
    assert logged_by({"/dddd": SAME}) == ids("/bb", "/dddd")
    assert logged_by({"/a": SAME}) == ids("/a", "/bb", "/ccc", "/dddd")
    assert logged_by({"/ccc": None}) == ids("/a", "/ccc")
    assert logged_by({"/a": None}) == ids("/a", "/bb", "/dddd")


@pytest.mark.parametrize("then_edited", [False, True])
def test_a_large_group_is_not_rewritten_for_every_better_original(orbweave, monkeypatch, then_edited):
    monkeypatch.setattr(copies, "LARGE_GROUP", 10)
    batches = [[f"/{batch:02}/{number}" for number in range(5)] for batch in range(40)]
    for batch in reversed(batches):
        store(dict.fromkeys(batch, SAME), refresh=False)
    for batch in batches if then_edited else ():
        store(dict.fromkeys(batch, page_html("edited")), refresh=False)
    finish_writing()

    [best] = ids("/00/0")
    assert set(Url.objects.values_list("state", "target")) == {("indexed", None), ("duplicate", best)}
    assert (Url.objects.get(state="indexed").id, Host.objects.get().pages) == (best, 1)
    assert Change.objects.count() < 8 * 200  # rewriting the group for each batch takes 20 times 200
