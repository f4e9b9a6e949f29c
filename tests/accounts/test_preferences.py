import pytest

from searchsite.accounts.preferences import COOKIE
from tests.web.pages import store_texts
from tests.web.visitors import elements, signed_in, texts, visitor

CHOSEN = {"theme": "dark", "density": "compact", "per_page": 20}


def looks(client):
    page = client.get("/search", {"q": "otter"})
    root = elements(page, "html")[0].attributes
    return root["data-theme"], root["data-density"], len(elements(page, ".result"))


@pytest.mark.parametrize("someone", [visitor, signed_in])
def test_theme_density_and_page_size_are_each_persons_own(orbweave, someone):
    store_texts({f"/{number}": "otter" for number in range(12)})
    client = someone()

    client.post("/preferences", CHOSEN)

    assert looks(client) == ("dark", "compact", 12)
    assert looks(signed_in("bob")) == looks(visitor()) == ("system", "comfortable", 10)


def test_a_users_preferences_follow_them_to_another_browser(on_each_database):
    ada, elsewhere = signed_in(), visitor()
    ada.post("/preferences", CHOSEN)

    elsewhere.force_login(ada.user)

    assert looks(elsewhere)[:2] == ("dark", "compact")


def test_a_choice_that_is_not_offered_is_refused_in_the_form_and_ignored_in_the_cookie(orbweave):
    client = visitor()
    assert texts(client.post("/preferences", CHOSEN | {"per_page": 10**6}), ".field-error")

    client.cookies[COOKIE] = "dark.compact.1000000"

    assert looks(client)[:2] == ("system", "comfortable")
