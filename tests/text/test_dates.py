from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.text.dates import date_in_url, parse_date

NOW = datetime(2025, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-03-04T08:00:00+01:00", "2025-03-04T07:00"),
        ("2024/3/17 09:30:00", "2024-03-17T09:30"),
        ("Tue, 04 Mar 2025 08:00:00 CET", "2025-03-04T07:00"),
        ("March 4, 2025", "2025-03-04T00:00"),
        ("04.03.2025", "2025-03-04T00:00"),
        ("17/03/2024", "2024-03-17T00:00"),
        ("20250304", "2025-03-04T00:00"),
        ("2025-06-01T09:00:00", "2025-06-01T00:00"),  # further east, with no zone: now at the latest
    ],
)
def test_a_date_is_read(text, expected):
    assert parse_date(text, NOW).isoformat() == f"{expected}:00+00:00"


@pytest.mark.parametrize("text", ["03/04/2025", "March 2025", "09:30", "yesterday", "2031-01-01", "0001-01-01", ""])
def test_unknown_is_better_than_wrong(text):
    assert parse_date(text, NOW) is None


@given(st.text("0123456789-:/T+Z. JanCET", max_size=30))
def test_no_text_gives_an_error_or_a_date_in_the_future(text):
    assert (parse_date(text, NOW) or NOW) <= NOW


def test_a_url_gives_a_date_only_with_its_day():
    assert date_in_url("https://example.org/2025/03/04/flood", NOW) == datetime(2025, 3, 4, tzinfo=UTC)
    assert date_in_url("https://example.org/2025/03/flood", NOW) is None
