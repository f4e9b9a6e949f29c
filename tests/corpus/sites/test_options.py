import pytest

from searchsite.corpus.models.sites import SECRETS
from searchsite.corpus.sites.options import PARSERS
from searchsite.errors import InputError


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_may_name_a_variable_and_a_wrong_one_is_not_repeated(name):
    assert PARSERS[name]("env:WIKI_1") == "env:WIKI_1"
    with pytest.raises(InputError, match=f"^{name} must look like") as raised:
        PARSERS[name]("s3cret")
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("login", "https://wiki.test/in?utm_source=a", "/login"),
        ("login", "", "https://ann:s3cret@wiki.test/login"),
        ("render", "never", "sometimes"),
        ("content", "main, #text > .body", "main >"),
        ("ignore", "", "..note"),
    ],
)
def test_an_option_is_kept_as_typed_or_refused_by_name(name, right, wrong):
    assert PARSERS[name](right) == right
    with pytest.raises(InputError, match=f"^{name} must be"):
        PARSERS[name](wrong)


def test_an_ssh_key_may_be_named_from_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "key").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\n")
    assert PARSERS["ssh_key"]("~/key") == "-----BEGIN OPENSSH PRIVATE KEY-----"
