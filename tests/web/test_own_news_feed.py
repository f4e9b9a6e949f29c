import feedparser
from django.contrib.auth.models import User

from searchsite.accounts.models import Preferences
from tests.accounts.test_tokens import program_of
from tests.web.pages import store_news
from tests.web.visitors import links, signed_in, visitor


def test_with_sign_in_required_a_feed_reader_gets_in_by_a_secret_address(orbweave):
    store_news()
    ada = signed_in()
    assert links(ada.get("/news"), ".summary a") == ["/news/feed"]
    orbweave.set(login_required="on", name="Harbour & Co")

    [address] = links(ada.get("/news", {"q": "seal"}), ".summary a")
    feed = feedparser.parse(visitor().get(address).content)

    assert (feed.feed.title, [entry.title for entry in feed.entries]) == (
        "Harbour & Co: news",
        ["Seal pups are counted"],
    )
    assert f"http://localhost{address}" in [link.href for link in feed.feed.links]
    assert Preferences.objects.get().feed_secret not in address
    assert links(program_of(ada.user).get("/news"), ".summary a") == ["/news/feed"]

    ada.post("/watches/feed")
    [renewed] = links(ada.get("/news"), ".summary a")
    assert [visitor().get(each).status_code for each in (address, renewed)] == [404, 200]
    User.objects.update(is_active=False)
    assert visitor().get(renewed).status_code == 404
