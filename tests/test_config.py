import re
from dataclasses import fields

import pytest
from django.core.management import get_commands

from crawler.spiders.arguments import PARSERS
from searchsite.config import ROOT, Config, RankWeights, SearchWeights, read_config
from searchsite.errors import InputError


def test_settings_come_from_the_environment():
    config = read_config(
        {"ORBWEAVE_SIGNUP": "On", "ORBWEAVE_SEARCH_WEIGHTS": "title=4, aside=0", "ORBWEAVE_ALLOWED_HOSTS": "a, b"}
    )
    assert (config.signup, config.allowed_hosts) == (True, ("a", "b"))
    assert config.search_weights == SearchWeights(title=4, aside=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PAGES_PER_WORD", "101"),
        ("PAGES_PER_WORD", "ten"),
        ("RATE_LIMITS", "maybe"),
        ("RANK_WEIGHTS", "match=1"),
        ("RANK_WEIGHTS", "matches=nan"),
        ("ALLOWED_NETWORKS", "intranet"),
        ("PUBLIC_URL", "search.example.org"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"ORBWEAVE_{name}"):
        read_config({f"ORBWEAVE_{name}": value})


def test_a_wrong_setting_ends_any_command_on_one_line(orbweave):
    orbweave.environment["ORBWEAVE_PAGES_PER_WORD"] = "0"
    for ended in (orbweave.manage("sites", status=2), orbweave.crawl(status=2)):
        assert "ORBWEAVE_PAGES_PER_WORD must be from 1 to 100" in ended.last_line


def test_every_setting_weight_argument_and_command_is_in_the_docs():
    quoted = " ".join(re.findall(r"`[^`\n]+`", "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))))
    names = [
        *(f"ORBWEAVE_{setting.name.upper()}" for setting in fields(Config)),
        *(weight.name for weight in (*fields(SearchWeights), *fields(RankWeights))),
        *(PARSERS.keys() - {"run", "output"}),
        *(name for name, app in get_commands().items() if app.startswith("searchsite")),
    ]
    assert [name for name in names if not re.search(rf"\b{name}\b", quoted)] == []


def test_the_models_and_their_migrations_agree(orbweave):
    assert "No changes" in orbweave.manage("makemigrations", "--check", "--dry-run").out
