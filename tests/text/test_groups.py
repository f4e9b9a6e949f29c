import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchsite.corpus.sites.options import visible
from searchsite.corpus.viewers import Viewer
from searchsite.errors import InputError
from searchsite.operations.sites_file.parsing import _as_text
from searchsite.text.inputs.groups import quoted

GUID = "0b5c7d7e-1f0a-4c57-9a55-3c1f6a1d2e90"
NAMES = st.lists(st.sampled_from([*'a,"/\\: ', "users", "Public"]), max_size=5).map("".join).map(str.strip).filter(bool)


def sees(stored, *groups):
    return Viewer(signed_in=True, groups=frozenset(groups)).may_see(stored)


@settings(derandomize=True)
@given(st.sets(NAMES, min_size=1, max_size=3), NAMES)
def test_any_group_can_be_named_and_no_other_is_let_in(names, other):
    stored = visible(", ".join(map(quoted, names)))
    assert all(sees(stored, name) for name in names)
    assert (sees(stored, other), sees(stored), visible(stored)) == (other in names, False, stored)


def test_paths_and_guids_need_no_quotes():
    stored = visible(f"/hr, {GUID.upper()}")
    assert [sees(stored, group) for group in ("/hr", GUID, "hr", "/sales/hr")] == [True, True, False, False]


def test_quotes_that_were_stored_as_part_of_a_name_stay_so():
    assert [sees('"hr",a"b', group) for group in ('"hr"', 'a"b', "hr")] == [True, True, False]


def test_in_the_file_of_sites_each_item_of_an_array_is_one_name():
    assert visible(_as_text("visible", ["Sales, EMEA", "hr"])) == '"Sales, EMEA",hr'
    assert visible(_as_text("visible", ["users"])) == "users"


@pytest.mark.parametrize("text", ['""', "users, hr", "CN=hr,OU=Groups,DC=example,DC=org"])
def test_what_is_refused(text):
    with pytest.raises(InputError, match="visible"):
        visible(text)
