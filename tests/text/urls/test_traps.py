import pytest

from searchsite.text.urls import parts_of
from searchsite.text.urls.calendars import in_year
from searchsite.text.urls.traps import can_be_cleared, is_repetitive, suspected_family

ORIGIN = "https://example.org"


@pytest.mark.parametrize(
    ("parent", "link"),
    [
        ("/cal/2024/03/", "/cal/2024/04/"),
        ("/cal/2024-03", "/tag/2024-03-15.html"),
        ("/cal/March-2024", "/cal/15-April-2024"),
        ("/cal/2024/dec", "/cal/2025/jan/3/list"),
        ("/cal/2024/w12", "/cal/2024/w13"),
        ("/cal/03-2024", "/cal/20240415"),
        ("/cal?month=march&year=2024", "/cal?month=april&year=2024"),
        ("/cal?cid=7&m=3&y=2024", "/day.php?cid=7&d=9&m=4&y=2024"),
        ("/cal?from=2024-03-01", "/cal?from=04%2F01%2F2024"),
        ("/cal?date=1700000000", "/cal?date=1700086400"),
        ("/shop?colour=red", "/shop?colour=red&size=xl"),
        ("/shop?brand=a&colour=red&size=9", "/shop?brand=b&colour=red&size=9"),
        ("/shop?page=1", "/shop?page=1&page=2"),
        ("/login?next=%2Fa", "/login?next=%2Fa%2Flogin"),
        ("/a/b/", "/a/b/a/"),
    ],
)
def test_a_link_into_an_endless_space_is_a_suspect_whatever_its_text(parent, link):
    family = suspected_family(ORIGIN + link, ORIGIN + parent, None, False)
    assert family
    assert not can_be_cleared(ORIGIN + link, ORIGIN + parent, family)


@pytest.mark.parametrize(
    ("parent", "link"),
    [
        ("/doc/2011", "/doc/2012"),
        ("/item?id=1", "/item?id=12"),
        ("/item?view=full", "/item?id=7&view=full"),
        ("/topic?t=7", "/topic?start=20&t=7"),
        ("/index.php?id=1&lang=en&option=content&view=article", "/index.php?id=2&lang=en&option=content&view=article"),
        ("/report?id=1&year=2020", "/report?id=2&year=2020"),
        ("/2024/03/", "/2024/03/15/otters-return/"),
        ("/news/2024/03/15/1041", "/news/2024/03/15/1042"),
        ("/minutes/board-2024-03-15", "/minutes/council-2024-03-16"),
        ("/2024/03/%D0%BA%D0%BE%D1%82/", "/2024/04/%D1%82%D0%BE%D0%BA/"),
        ("/wiki?sort_date=asc&title=Otter", "/wiki?sort_date=asc&title=Seal"),
        ("/list?a=x&b=y&c=z&page=1", "/list?a=x&b=y&c=z&page=2"),
        ("/", "/cal/2024/03/"),
        ("/index.php?action=list", "/index.php?action=view&item=7"),
        ("/index.php?lang=en", "/index.php?article=otters&lang=en"),
        ("/index.php?lang=en&module=wiki&title=Otter", "/index.php?lang=en&module=wiki&title=Seal"),
        ("/wiki?title=Otter", "/wiki?title=Otters"),
        ("/read?cat=1", "/read?cat=1&story=7"),
        ("/read?cat=1&lang=en&story=6", "/read?cat=1&lang=en&story=7"),
    ],
)
def test_a_link_to_a_real_page_is_no_suspect(parent, link):
    assert suspected_family(ORIGIN + link, ORIGIN + parent, None, False) is None


def test_the_links_of_a_page_that_says_nothing_new_are_suspects_that_can_be_cleared():
    family = suspected_family(ORIGIN + "/doc/2", ORIGIN + "/doc/1", None, True)
    assert family
    assert can_be_cleared(ORIGIN + "/doc/2", ORIGIN + "/doc/1", family)


def test_a_path_that_repeats_a_name_is_repetitive_but_not_one_that_repeats_a_number():
    assert is_repetitive(parts_of(ORIGIN + "/a/b/a/b/a/b/a/"))
    assert not is_repetitive(parts_of(ORIGIN + "/tiles/1/1/1/1/"))


@pytest.mark.parametrize(
    ("path", "moved"),
    [
        ("/2024/03/17/", "/2031/03/17/"),
        ("/v1999/17-March-2024.html", "/v1999/17-March-2031.html"),
        ("/log?d=20240317", "/log?d=20310317"),
        ("/2024/02/29/", None),
        ("/cal?month=3", None),
    ],
)
def test_a_date_is_moved_to_another_year(path, moved):
    assert in_year(ORIGIN + path, 2031) == (moved and ORIGIN + moved)
