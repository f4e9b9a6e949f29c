import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.text.urls import canonical
from searchsite.text.urls.actions import has_csrf_token, text_acts, url_acts

ACTING = """
    /page/delete?id=1 /doku.php?id=start&do=edit /doku.php?id=a&do=revert&rev=17 /doku.php?do=draftdel&id=a
    /doku.php?do=media&delete=a.png /index.php?title=Otter&action=delete /index.php?title=Otter&action=watch
    /index.php?action=rollback&from=Ann /index.php?action=markpatrolled&rcid=4 /pages/removepage.action?pageId=98
    /pages/doremovepage.action?pageId=98 /pages/revertpagebacktoversion.action?pageId=9&version=2
    /users/addpagenotification.action?pageId=9 /secure/DeleteIssue!default.jspa?id=10 /secure/AssignIssue.jspa?key=AB-1
    /secure/VoteOrWatchIssue.jspa?id=10&vote=vote /secure/WorkflowUIDispatcher.jspa?id=1&action=21&atl_token=x
    /ann/tools/action/star /ann/tools/wiki/Home?action=_edit /ann/tools/issues/3/lock /issues/12/edit
    /watchers/watch?object_id=3&object_type=issue /projects/7/archive /wp-admin/post.php?post=1&action=trash
    /wp-admin/comment.php?c=3&action=approvecomment /wp-admin/plugins.php?x=1&_wpnonce=ab12 /posts/1?_method=delete
    /Movies/Delete/5 /admin/auth/user/3/delete/ /index.php?task=article.trash&cid=3 /list.php?del=3 /del_user.php?uid=3
    /mail/unsubscribe?user=3 /notes/0b5c7d7e-1f0a-4c57-9a55-3c1f6a1d2e90/destroy /browse/AB-12/delete-comment
    /cgi-bin/forum.cgi?topic=3;action=lock /eintrag/loeschen?id=3
"""
HARMLESS = """
    /how-to-delete-a-page /how-to-delete-a-page?id=3 /docs/15/sql-delete.html /docs/Web/HTTP/Methods/DELETE
    /3/library/os.remove /api/v2/delete /reference/rest/v3/files/delete?hl=en /rest/api/blob/delete?view=rest-7.1
    /manual/en/function.delete.php /wiki/Delete /doku.php?id=delete /index.php?title=Delete /search?q=delete
    /index.php?title=Otter&action=history /doku.php?id=a&do=revisions /spaces/IT/pages/123/Delete+page
    /pages/viewpage.action?pageId=98 /questions/123/remove-duplicates /hc/articles/123-delete-a-user /archive/2024
    /blog/archive?page=2 /watch?v=123 /editorial.php?id=3 /address.php?id=3 /delivery?id=3 /issues?status=closed
    /assets/delete-user.js?id=3f /ann/tools/src/branch/main/delete.go /ann/tools/actions/runs/3 /settings?id=3
    /issues?deleted=1 /download/a.pdf?token=abc / /?id=3
"""


def at(path):
    return canonical(f"http://intranet.test{path}")


def test_urls_that_act():
    assert [path for path in ACTING.split() if not (url_acts(at(path)) or has_csrf_token(at(path)))] == []


def test_urls_that_do_not():
    assert [path for path in HARMLESS.split() if url_acts(at(path)) or has_csrf_token(at(path))] == []


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("Delete this page", "/x"), ("DELETE THIS PAGE", "/x/7"), ("🗑 Delete", "/p?x=17"), ("[remove]", "/r/17"),
        ("Mark all as read", "/inbox/seen"), ("Move to Trash", "/t?p=1"), ("Stop watching", "/w"),
        ("Close issue", "/i/7/state"), ("Delete", "/wiki/Otters/delete"), ("Delete page", "/wiki/Otters/delete"),
        ("Delete my account", "/goodbye"), ("Seite löschen", "/s?n=1"), ("Удалить", "/s/1/x"), ("删除", "/s?n=1"),
        ("Delete all", "/inbox/delete-all"), ("Delete", "/ann/tools/_delete/main/notes.md"),
    ],
)  # fmt: skip
def test_texts_that_act(text, path):
    assert text_acts(text, at(path))


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("How to delete a page", "/p?id=7"), ("DELETE", "/p?id=7"), ("DELETE", "/verbs/delete"), ("os.remove", "/p/7"),
        ("remove()", "/p?id=7"), ("delete", "/files/delete"), ("Delete", "/api/files/delete"),
        ("Delete", "/delete.html"), ("Delete a user", "/p/7"), ("Delete user", "/reference/delete-user"),
        ("Delete", "/doku.php?id=delete"), ("Delete page", "/pages/viewpage.action?pageId=7"),
        ("Delete all rows", "/tips/delete-all-rows"), ("Remove", "/docs/3/lists/rm"), ("Start", "/doku.php?id=home"),
        ("Delete fails after an upgrade", "/issues/7"), ("", "/p?id=7"), ("Delete", "/wiki/Delete"),
        ("Archive", "/?page_id=7"),
    ],
)  # fmt: skip
def test_texts_that_do_not(text, path):
    assert not text_acts(text, at(path))


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["delete", "Remove", "edit", "7", "docs", "é", "%ff", "a b"]), max_size=5), st.text())
def test_a_static_page_is_a_page_whatever_a_link_calls_it(folders, text):
    url = at("/".join(["", *folders, "delete.html"]))
    assert not any(text_acts(each, url) for each in (text, "Delete", "Delete this page"))
