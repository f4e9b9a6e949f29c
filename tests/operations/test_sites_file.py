import io
import json
import re
import tomllib

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import parse_seed, read_seeds
from searchsite.corpus.states import SiteKind
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError
from searchsite.process.encryption import decrypted
from searchsite.search.models import Pin, SynonymGroup

DOCS, HR = "https://docs.example.org/v2/", "https://hr.example.org/"
FILE = f"""
synonyms = [["2FA", "multi-factor"], ["per diem", "daily allowance"]]

[[site]]
seed = "{DOCS}"
name = "docs"
boost = 3
exclude = ["*.zip", "*/old/*"]
delay = 0
check_external = true

[[site]]
seed = "{HR}"
visible = "hr"
auth = "ann:hunter2"
cookie = "env:HR"

[[pin]]
query = "security"
url = "{DOCS}mfa"

[[pin]]
query = "Security"
url = "{DOCS}keys"
"""


def run(*arguments):
    out = io.StringIO()
    call_command("sites", *arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def apply(orbweave, tmp_path):
    Group.objects.create(name="hr")

    def apply(text, *flags):
        (tmp_path / "sites.toml").write_text(text)
        return run("apply", str(tmp_path / "sites.toml"), *flags)

    return apply


def test_a_file_is_stored_and_applying_it_again_changes_nothing(apply):
    assert "Made 6 changes." in apply(FILE)
    docs = Site.objects.get(seed=DOCS)
    assert (docs.name, docs.boost, docs.exclude, docs.delay, docs.check_external) == (
        "docs",
        3,
        "*.zip, */old/*",
        0,
        True,
    )
    before = [list(model.objects.values()) for model in (Site, Pin, SynonymGroup)]
    assert apply(FILE) == "Nothing to change.\n"
    assert [list(model.objects.values()) for model in (Site, Pin, SynonymGroup)] == before
    assert not CrawlRun.objects.exists()


def test_a_dry_run_shows_the_difference_without_secrets(apply):
    apply(FILE)
    before = run("export")
    edited = FILE.replace("boost = 3", "depth = 2").replace("hunter2", "hunter3").replace('"2FA"', '"MFA"')
    assert apply(edited, "--dry-run").splitlines() == [
        f"~ site {DOCS}",
        "    boost: 3.0 -> 1",
        "    depth: 20 -> 2",
        f"~ site {HR}",
        "    auth: (secret) -> (secret)",
        "- synonyms 2FA, multi-factor",
        "+ synonyms MFA, multi-factor",
        "Would make 4 changes. This was a dry run.",
    ]
    assert (run("export"), decrypted(Site.objects.get(seed=HR).auth)) == (before, "ann:hunter2")


def test_an_export_has_no_secret_and_applying_it_keeps_the_stored_ones(apply, new_installation):
    apply(FILE)
    run("add", "https://bob:hunter2@wiki.example.org/", "--proxy", "http://p:hunter2@proxy:3128", "--kind", "news")
    run(
        "add",
        "https://a.example.org/",
        "--header",
        "X-Key: hunter2",
        "--login=https://a.example.org/in",
        "--login-as",
        "a:hunter2",
        "--cookie",
        "a=hunter2",
    )
    exported = run("export")
    assert "hunter2" not in exported + run("list", "--json")
    assert 'cookie = "env:HR"' in exported
    assert apply(exported, "--prune") == "Nothing to change.\n"
    new_installation()
    with pytest.raises(InputError, match="needs `login_as` too"):
        apply(exported)
    apply(exported.replace("login = ", 'login_as = "a:hunter2"\nlogin = '))
    assert run("export") == exported


def test_credentials_make_a_site_private_in_the_file_and_in_its_export(apply, new_installation):
    file = f'[[site]]\nseed = "{DOCS}"\n{{}}\n[[site]]\nseed = "{HR}"\n{{}}\n'
    apply(file.format("", 'visible = "public"'))

    said = apply(file.format('auth = "a:b"', 'auth = "a:b"'))

    assert 'visible: "public" -> "private"' in said
    assert (f"{DOCS} is private" in said, f"{HR} is private" in said) == (True, False)
    exported = run("export")
    new_installation()
    apply(exported)
    run("add", HR, "--auth", "a:b")
    assert dict(Site.objects.values_list("seed", "visible")) == {DOCS: "private", HR: "public"}


def test_add_prints_what_it_changes(orbweave):
    Group.objects.create(name="hr")
    assert "is private" in run("add", HR, "--exclude", "/pay/*", "--cookie", "id=hunter2")

    said = run("add", HR, "--exclude", "/old/*", "--cookie", "id=hunter3", "--depth", "20", "--visible", "hr")

    assert sorted(said.splitlines()[2:]) == [
        "    cookie: (secret) -> (secret)",
        '    exclude: "/pay/*" -> "/old/*"',
        '    visible: "private" -> "hr"',
    ]
    assert run("add", HR, "--cookie", "id=hunter3") == f"{HR} was known already. It keeps its options.\n"


def test_what_the_file_lacks_goes_only_with_prune(apply):
    apply(FILE)
    only_hr = f'[[site]]\nseed = "{HR}"'
    said = apply(only_hr)
    assert f"{DOCS} is not in the file" in said
    assert 'keeps visible = "hr"' in said
    assert (Site.objects.count(), Pin.objects.count(), SynonymGroup.objects.count()) == (2, 2, 2)
    with pytest.raises(InputError, match="the file is empty"):
        apply("# nothing\n", "--prune")
    apply(only_hr, "--prune")
    assert tomllib.loads(run("export")) == {"site": [{"seed": HR, "visible": "hr", "cookie": "env:HR"}]}


def test_pins_take_the_files_order(apply):
    for order in ("abc", "cab", "dcb", "b"):
        apply("".join(f'[[pin]]\nquery = "q"\nurl = "{DOCS}{page}"\n' for page in order))
        assert "".join(pin.url[-1] for pin in Pin.objects.order_by("id")) == order


def test_a_fault_is_named_with_its_place_and_nothing_changes(apply):
    site = f'[[site]]\nseed = "{DOCS}"\n[[site]]\nseed = "{HR}"\n'
    faults = {
        site + "deepth = 2": "line 5, site 2: there is no key 'deepth'; did you mean depth?",
        site + "depth = -1": "line 5, site 2: depth must be a whole number",
        site + "depth = true": "depth must be a number",
        site + "boost = nan": "boost must be",
        site + "visible = []": "cannot be empty",
        site + "name = 2024-01-01": "name must be text in quotes",
        site + 'auth = "hunter2"': "line 5, site 2: auth must look like user:password",
        site + 'ca = "none.pem"': "line 5, site 2: cannot read",
        site + 'synonyms = [["a", "b"]]': "synonyms must stand at the top",
        site + '[[site]]\nname = "x"': "line 5, site 3: seed is missing",
        site + f'[[site]]\nseed = "{DOCS}#top"': "is also the seed of site 1",
        site + '[[pin]]\nquery = "a"\nurl = "/mfa"': "line 7, pin 1: the pinned page needs a whole URL",
        site + f'[[pin]]\nquery = "a lang:en"\nurl = "{HR}"': "line 6, pin 1: a pin's query is words alone",
        site + "[[pins]]": "line 5: there is no key 'pins'; did you mean pin?",
        site + "depth = ": "is not valid TOML",
        f'[site]\nseed = "{DOCS}"': "line 1: each site starts with a line [[site]]",
        'synonyms = ["a", "b"]\n' + site: "line 1, group 1 of synonyms: write each group in its own brackets",
        'synonyms = [["a", "b"], ["VPN", "vpn"]]': "group 2 of synonyms: a group needs from 2",
    }
    for text, message in faults.items():
        with pytest.raises(InputError, match=re.escape(message)) as raised:
            apply(text)
        assert "hunter2" not in str(raised.value)
    assert run("export") == ""


def test_any_text_survives_an_export(apply):
    @settings(max_examples=15)
    @given(st.text("a\"'\\#=[]é猫 \n", max_size=12))
    def check(text):
        run("add", DOCS, f"--topic={text}", f"--include={text}")
        assert apply(run("export")) == "Nothing to change.\n"

    check()


def test_add_changes_only_the_given_options_and_lists_them(orbweave):
    registry.for_one_lookup([parse_seed(DOCS)])
    run("add", DOCS, "--depth", "3", "--name", "docs")
    run("add", DOCS, "--check-external", "on")
    [listed] = json.loads(run("list", "--json"))
    expected = {
        "seed": DOCS,
        "kind": SiteKind.GENERAL,
        "depth": 3,
        "name": "docs",
        "check_external": True,
        "indexed": 0,
    }
    assert {name: listed[name] for name in expected} == expected
    with pytest.raises(InputError, match="--dry-run goes with `sites apply`"):
        run("remove", DOCS, "--dry-run")


def test_a_seed_lists_columns_set_options_or_are_reported(orbweave, tmp_path):
    file = tmp_path / "seeds.csv"
    file.write_text(f"Owner;URL;Depth;Visible\nAnn;{DOCS};2;\nBob;{HR};;hr\nBob;{HR};;\n")
    seeds = read_seeds(str(file))
    stored = registry.remember(seeds, None, {"depth": 5})
    assert [(site.depth, site.visible) for site in stored] == [(2, "public"), (5, "hr")]
    assert re.search(r'used as options: depth, visible\. .* ignored, .*: "Owner"\.', seeds.summary)
    file.write_text(f"url,depth\n{DOCS},deep\n")
    with pytest.raises(InputError, match="line 2: depth must be a whole number"):
        read_seeds(str(file))
