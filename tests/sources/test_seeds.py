import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.corpus.sites.seeds import Seed, parse_seed
from searchsite.errors import InputError
from searchsite.text.urls import keys


@pytest.mark.parametrize(
    ("typed", "seed"),
    [
        ("/srv/Team share/", Seed("file:///srv/Team%20share")),
        ("file://localhost/srv/a/../Team%20share", Seed("file:///srv/Team%20share")),
        ("SMB://CORP%5Cann:s%40fe@Files/team/", Seed("smb://files/team", "CORP\\ann:s@fe")),
        ("git@github.com:acme/ops.git", Seed("git+ssh://git@github.com/acme/ops.git")),
        ("gitea+https://ann:token@code.example/acme/", Seed("gitea+https://code.example/acme", "ann:token")),
        ("s3://bucket", Seed("s3://bucket")),
        ("s3:8080/docs/", Seed("https://s3:8080/docs/", guessed=True)),
        ("push:tickets", Seed("push:tickets")),
    ],
)
def test_a_seed_has_one_spelling_and_no_password(typed, seed):
    assert parse_seed(typed) == seed


@pytest.mark.parametrize("typed", ["smb://host", "git+ssh://-oProxyCommand=x/y", "push:a/b", "file:x", "git+ext::sh x"])
def test_a_malformed_seed_is_refused(typed):
    with pytest.raises(InputError):
        parse_seed(typed)


@given(st.text(min_size=1))
def test_a_key_gives_its_path_back_and_is_found_in_its_url(path):
    key = keys.root_of("push:a") + keys.quoted(path)
    assert keys.path_of(key) == path
    assert keys.key_in("https://search.example/find" + key.replace(keys.SCHEME, keys.ROUTE, 1) + "#part") == key
