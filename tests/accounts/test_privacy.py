"""No user reaches another's history or watches, whatever the route."""

import pytest
from django.contrib import admin

from searchsite.accounts.models import KeptResult, Preferences, Search, Sighting, Watch
from tests.web.pages import store_texts
from tests.web.visitors import body_of, operator, routes, signed_in, visitor

URL = "https://example.org/private"


def adas_rows():
    owners = {Search: "user", KeptResult: "search__user", Watch: "user", Sighting: "watch__user", Preferences: "user"}
    return [list(model.objects.filter(**{f"{owner}__username": "ada"}).values()) for model, owner in owners.items()]


@pytest.mark.parametrize("other", [visitor, lambda: signed_in("bob"), operator], ids=["visitor", "user", "admin"])
def test_no_route_shows_or_changes_another_users_data(orbweave, other):
    ada = signed_in("ada").user
    search = Search.objects.create(id=1, user=ada, query="hush query", at=ada.date_joined)
    search.results.create(url=URL, title="hush title", position=1, saved=True)
    Watch.objects.create(id=1, user=ada, query="hush watch").sightings.create(url=URL, title="hush", found_at=search.at)
    Preferences.objects.create(user=ada, feed_secret="hush-secret")
    store_texts({"/otter": "otter"})
    before, client = adas_rows(), other()

    for route in routes():
        assert "hush" not in body_of(client.get(route)), route
        if not route.startswith(("/admin", "/accounts/logout")):
            for saved in ("true", "false"):
                form = {"q": "otter", "url": URL, "saved": saved, "user": ada.id}
                assert "hush" not in body_of(client.post(route, form, follow=True)), route

    assert adas_rows() == before


def test_the_admin_neither_lists_nor_filters_by_what_users_keep(orbweave):
    assert [model.__name__ for model in admin.site._registry if model._meta.app_label == "accounts"] == ["Identity"]
    assert operator().get("/admin/auth/user/", {"searches__query__contains": "otter"}).status_code == 400


def test_deleting_a_user_deletes_their_history(orbweave):
    ada = signed_in("ada")
    ada.get("/search", {"q": "otter"})
    assert Search.objects.count() == 1

    operator().post(f"/admin/auth/user/{ada.user.id}/delete/", {"post": "yes"})

    assert Search.objects.count() == 0
