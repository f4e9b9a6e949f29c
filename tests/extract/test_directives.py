from datetime import UTC, datetime

import pytest

from searchsite.extract.html.directives import max_snippet, robots_directives, unavailable_after


def of(*values):
    return robots_directives(list(values), "orbweave")


def test_a_header_may_address_another_crawler():
    assert of("otherbot: noindex, nosnippet", "otherbot: max-snippet: 5") == set()
    assert of("Orbweave: NOINDEX") == of("otherbot: nofollow, orbweave: noindex") == {"noindex"}
    assert {"noindex", "nofollow"} <= of("max-snippet: 5, none")


@pytest.mark.parametrize(
    ("values", "limit"),
    [
        (["max-snippet:50", "index, max-snippet: 20"], 20),
        (["max-snippet:50; nosnippet"], 0),
        (["max-snippet:-1, max-image-preview:none"], None),
        (["max-snippet:many"], None),
    ],
)
def test_the_strictest_snippet_limit_wins(values, limit):
    assert (max_snippet(of(*values)), "noindex" in of(*values)) == (limit, False)


@pytest.mark.parametrize(
    "date",
    [
        "2031-06-25T23:00:00Z",
        "2031-06-26T01:00:00+02:00",
        "25 Jun 2031 15:00:00 PST",
        "Wed, 25 Jun 2031 23:00:00 GMT",
        "Wednesday, 25-Jun-31 23:00:00 GMT",
        "June 25, 2031 23:00",
    ],
)
def test_the_date_of_unavailable_after_is_read_among_other_directives(date):
    directives = of(f"nofollow, unavailable_after: {date}, noarchive")
    assert unavailable_after(directives) == datetime(2031, 6, 25, 23, tzinfo=UTC)
    assert {"nofollow", "noarchive"} < directives


def test_a_date_that_cannot_be_read_sets_no_end():
    assert unavailable_after(of("unavailable_after: soon")) is None
