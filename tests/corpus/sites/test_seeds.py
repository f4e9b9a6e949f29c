import pytest

from searchsite.corpus.sites.seeds import parse_seed, read_seeds, with_scheme
from searchsite.errors import InputError

BOTH = ["https://example.org/caf%C3%A9", "https://example.com/"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "# ours\r\n\r\n  https://example.org/café  \r\nHTTPS://Example.COM # theirs\r\n",
        "https://example.org/café; example.com, example.com",
        'URL\n"https://example.org/café",\n"https://example.com/#top",\n',
    ],
)
def test_seed_files_work_as_people_save_them(tmp_path, encoding, text):
    (file := tmp_path / "seeds").write_bytes(text.encode(encoding))
    assert [seed.url for seed in read_seeds(str(file))] == BOTH


def test_a_bad_line_is_named_by_its_number(tmp_path):
    (file := tmp_path / "seeds.txt").write_text("example.org\n\nftp://example.org/\n")
    with pytest.raises(InputError, match=r"line 3: .*ftp://example.org/"):
        read_seeds(str(file))


def test_a_comma_inside_a_url_does_not_split_it():
    seeds = read_seeds("https://example.org/map?at=1,2,https://example.com/")
    assert [seed.url for seed in seeds] == ["https://example.org/map?at=1%2C2", "https://example.com/"]


@pytest.mark.parametrize("text", ["ftp://example.org/a", "javascript:go()", "http://", "two words", "http://a:99999/"])
def test_what_is_no_web_address_is_refused(text):
    with pytest.raises(InputError, match="not an http or https URL"):
        parse_seed(text)


def test_credentials_are_taken_out_of_a_seed_and_out_of_its_error():
    assert parse_seed("https://ann:p%40ss@example.org")[:2] == ("https://example.org/", "ann:p@ss")
    with pytest.raises(InputError) as refusal:
        parse_seed("ftp://ann:s3cret/x@example.org/")
    assert "s3cret" not in str(refusal.value)


ACCESS = [
    *"visibility Visiblity visable readers ACL acls access groups Role private isPublic allowedGroups".split(),
    *("Visible to", "access-level", "Who can see it?", "read_permissions", "Sichtbarkeit", "blocked", "visible"),
]


@pytest.mark.parametrize("title", ACCESS)
def test_a_column_that_means_access_and_would_be_ignored_is_refused(tmp_path, title):
    (file := tmp_path / "seeds.csv").write_text(f"url,visible,{title}\nhttps://example.org/,,hr\n")
    with pytest.raises(InputError, match=r"line 1: the column .* would be ignored"):
        read_seeds(str(file))


@pytest.mark.parametrize("title", ["Owner", "published", "last access", "product group", "headers", "accessibility"])
def test_other_columns_are_still_ignored(tmp_path, title):
    (file := tmp_path / "seeds.csv").write_text(f"url,{title}\nhttps://example.org/,hr\n")
    assert title in read_seeds(str(file)).summary


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("url,status\na.org,Private", 'line 2: "Private" would be ignored'),
        ("url,visible\na.org,hr\na.org,public", "differ in who may see it"),
    ],
)
def test_no_cell_that_restricts_a_site_is_passed_over(tmp_path, table, fault):
    (file := tmp_path / "seeds.csv").write_text(table)
    with pytest.raises(InputError, match=fault):
        read_seeds(str(file))


def test_a_seed_without_a_scheme_gets_http_if_its_host_speaks_nothing_else(site):
    assert with_scheme(parse_seed(f"{site.host}/docs/")).url == site.url("/docs/")
