from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.text.analysis.dates import date_in_url, parse_date

NOW = datetime(2025, 6, 1, tzinfo=UTC)
FORMATS = ["%a, %d %b %y %T %z", "%a %b %d %Y %T GMT%z", "%B %d, %Y %I:%M:%S %p %z", "%d.%m.%Y %T %z", "%FT%T%z"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-03-04T08:00:00+01:00", "2025-03-04T07:00"),
        ("2024/3/17 09:30:00", "2024-03-17T09:30"),
        ("Tue, 04 Mar 2025 08:00:00 CET", "2025-03-04T07:00"),
        ("March 4, 2025", "2025-03-04T00:00"),
        ("04.03.2025", "2025-03-04T00:00"),
        ("17/03/2024", "2024-03-17T00:00"),
        ("Tue Mar 04 2025 10:00:00 GMT+0200 (Eastern European Standard Time)", "2025-03-04T08:00"),
        ("4 March 2025, 03:00 UTC-5", "2025-03-04T08:00"),
        ("Tue, 25 Mar 25 09:00:00 +0100", "2025-03-25T08:00"),
        ("Tuesday, 04-Mar-25 08:00:00 GMT", "2025-03-04T08:00"),
        ("Tue Mar  4 09:00:00 CET 2025", "2025-03-04T08:00"),
        ("By Ann Reed, Sept. 3rd, 2024 at 3:15 p.m. EDT", "2024-09-03T19:15"),
        ("2025-03-04 09:00:00 +0100", "2025-03-04T08:00"),
        ("2025-03-04T09:00:00.000+0100", "2025-03-04T08:00"),
        ("2025-03-04T08:00:00+00:00Z", "2025-03-04T08:00"),
        ("2025-03-04CET09:00:00", "2025-03-04T09:00"),
        ("2025-03-04+01:00", "2025-03-04T00:00"),
        ("Di, 04 Mär 2025 09:00:00 +0100", "2025-03-04T08:00"),
        ("mar., 04 févr. 2025 09:00:00 +0100", "2025-02-04T08:00"),
        ("Publié le 1er août 2024", "2024-08-01T00:00"),
        ("martes 4 de marzo de 2025", "2025-03-04T00:00"),
        ("4 марта 2025 г., 08:00", "2025-03-04T08:00"),
        ("2025年3月4日 08:00", "2025-03-04T08:00"),
        ("2025. március 4.", "2025-03-04T00:00"),
        ("04.03.25, 08:00 Uhr", "2025-03-04T08:00"),
        ("4 mars 2025 à 8h30", "2025-03-04T08:30"),
        ("March 4, 2025 at 3 PM", "2025-03-04T15:00"),
        ("20250304T090000+0100", "2025-03-04T08:00"),
        ("3/17/24", "2024-03-17T00:00"),
        ("1741075200000", "2025-03-04T08:00"),
        ("20250304080000", "2025-03-04T08:00"),
        ("20250304", "2025-03-04T00:00"),
        ("2025-06-01T09:00:00", "2025-06-01T00:00"),  # further east, with no zone: now at the latest
    ],
)
def test_a_date_is_read(text, expected):
    assert parse_date(text, NOW).isoformat() == f"{expected}:00+00:00"


@pytest.mark.parametrize("text", ["03/04/2025", "March 2025", "09:30", "yesterday", "2031-01-01", "0001-01-01", ""])
def test_unknown_is_better_than_wrong(text):
    assert parse_date(text, NOW) is None


@pytest.mark.parametrize(
    "text", ["4 March 25 comments", "Mar 25 10:00", "Python 3.11.12", "10.11.12.13", "30 Feb 2025"]
)
def test_other_numbers_are_no_date(text):
    assert parse_date(text, NOW) is None


def test_the_language_decides_what_would_be_ambiguous():
    assert parse_date("03/04/2025", NOW, "fr") == datetime(2025, 4, 3, tzinfo=UTC)
    assert [parse_date("3 listopada 2024", NOW, language).month for language in ("pl", "hr")] == [11, 10]


@given(st.datetimes(datetime(1970, 1, 2), datetime(2025, 1, 1)), st.integers(-48, 56), st.sampled_from(FORMATS))
def test_a_time_is_read_back_in_any_zone(moment, quarters, form):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_date(moment.strftime(form), NOW) == moment


@given(st.text("0123456789-:/T+Z. JanCET", max_size=30))
def test_no_text_gives_an_error_or_a_date_in_the_future(text):
    assert (parse_date(text, NOW) or NOW) <= NOW


def test_a_url_gives_a_date_only_with_its_day():
    assert date_in_url("https://example.org/2025/03/04/flood", NOW) == datetime(2025, 3, 4, tzinfo=UTC)
    assert date_in_url("https://example.org/2025/03/flood", NOW) is None
