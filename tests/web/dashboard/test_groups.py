"""Choosing, renaming and deleting groups, and the last superuser."""

import io

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.management import call_command

from searchsite.accounts.models import Identity
from searchsite.accounts.viewers import viewer_for
from searchsite.corpus.access import acls
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Site
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.web.dashboard.visible_field import GROUPS
from tests.sources.passes import add, titles, user
from tests.sources.test_pushed import Desk
from tests.web.pages import idle_site
from tests.web.visitors import PASSWORD, confirming, edit, elements, opened, operator, signed_in, texts, visitor

SEED = "http://127.0.0.1:9/"
FORM = {"seed": SEED, "kind": "general", "scope": "path", "depth": 20, "pages": 100}
ON_EACH_FORM = pytest.mark.parametrize("address", ["/dashboard", "/admin/corpus/site/add/"])


@pytest.fixture
def hr(orbweave):
    return Group.objects.bulk_create(Group(name=name) for name in ("hr", "board", "Users", "Sales, EMEA"))[0]


def values(page, selector):
    return [each.attributes["value"] for each in elements(page, selector)]


@ON_EACH_FORM
def test_groups_are_chosen_and_one_that_is_yet_to_come_is_named(hr, address):
    client = operator()
    assert values(client.get(address), "[name=visible_groups]") == ["board", "hr", "Sales, EMEA", "Users"]

    chosen = {"visible": GROUPS, "visible_groups": ["Users", "Sales, EMEA"], "visible_new": "legal"}
    page = client.post(address, FORM | chosen, follow=True)

    site = Site.objects.get()
    assert [user("ann", group).may_see(site.visible) for group in ("Users", "Sales, EMEA", "legal", "hr")] == [
        1,
        1,
        1,
        0,
    ]
    assert "There is no group “legal”." in page.text
    form = client.get(f"/admin/corpus/site/{site.id}/change/")
    assert values(form, "[name=visible] [selected], [name=visible_groups][checked]") == [
        GROUPS,
        "legal",
        "Sales, EMEA",
        "Users",
    ]


@ON_EACH_FORM
def test_a_slip_or_an_empty_choice_is_refused_and_a_programs_text_is_taken(hr, address):
    client = operator()

    for typed, error in {"HR": "Choose hr instead", "hr;board": "Choose hr and board", "": "at least one"}.items():
        assert error in client.post(address, FORM | {"visible": GROUPS, "visible_new": typed}).text
    assert not Site.objects.exists()

    client.post(address, FORM | {"visible": "hr,legal"})
    assert Site.objects.get().visible == "hr,legal"


def test_the_terminal_and_the_dry_run_name_an_unknown_group_and_take_users_for_a_group(hr, tmp_path):
    def sites(*arguments):
        call_command("sites", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    (file := tmp_path / "sites.toml").write_text(f'[[site]]\nseed = "{SEED}"\nvisible = ["HR", "board"]')
    said = [sites("apply", file, "--dry-run"), sites("add", SEED, "--visible", "HR,board"), sites("list")]
    said.append(sites("apply", file, "--dry-run"))  # now with nothing to change
    registry.remember([parse_seed(SEED)], None, {}, said.append)
    assert ["There is no group “HR” (did you mean hr?)." in each for each in said] == [True] * 5

    assert "no group" not in sites("add", SEED, "--visible", "Users")
    assert [user("ann", group).may_see(Site.objects.get().visible) for group in ("Users", "hr")] == [True, False]


def test_sites_and_pushed_documents_follow_a_rename(on_each_database):
    desk, member, client = Desk(), signed_in(), operator()
    address = f"/admin/auth/group/{member.user.groups.create(name='hr').id}/change/"
    desk.fill(pay={"readers": ["group:hr", "user:bob"]}, other={"readers": ["group:it"]})
    Site.objects.update(visible="hr,it")
    idle_site(visible="hr-north")

    page = confirming(client, address, {"name": "users"} | opened(client, address))

    assert "new name for push:desk." in page.text
    assert sorted(Site.objects.values_list("visible", flat=True)) == ["hr-north", 'it,"users"']
    viewers = viewer_for(member.user), user("bob", "it"), user("eve", "hr", "it")
    assert [titles("printer", viewer) for viewer in viewers] == [["pay"], ["other", "pay"], ["other"]]


def test_what_cannot_follow_is_said_before_a_rename_or_a_deletion(hr, orbweave, tmp_path):
    orbweave.set(user_header="X-User", groups_header="X-Groups")
    client, address, member = operator(), f"/admin/auth/group/{hr.id}/", hr.user_set.create(username="ann")
    Identity.objects.create(user=member, issuer="proxy", subject="ann")
    with writing():
        acls.store(add(tmp_path), acls.Acl("folder", [[(["group:hr"], True)]]))

    [asked] = texts(edit(client, address + "change/", {"name": "people"}), ".errorlist")

    assert "whose permissions keep the name “hr”" in asked
    assert "moves 1 member back" in asked
    assert Group.objects.filter(name="hr").exists()
    assert "would lose them" in texts(client.get(address + "delete/"), ".messagelist")[0]


def deleting(client, row):
    """What the admin says to deleting the row from its own page, and from the list."""
    rows = f"/admin/{row._meta.app_label}/{row._meta.model_name}/"
    asked = {f"{rows}{row.id}/delete/": {}, rows: {"action": "delete_selected", "_selected_action": row.id}}
    return [
        " ".join(texts(client.post(url, form | {"post": "yes"}, follow=True), ".error")) for url, form in asked.items()
    ]


def test_a_group_that_a_site_needs_is_not_deleted(hr):
    client = operator()
    idle_site(visible="board,hr")

    assert deleting(client, hr) == [f"Nothing was deleted. First take “hr” out of “Visible to” for {SEED}."] * 2
    deleting(client, Group.objects.get(name="Users"))
    assert Group.objects.count() == 3


def test_the_form_says_when_signing_in_replaces_a_users_groups(orbweave):
    client, ann = operator(), User.objects.create_user("ann")
    Identity.objects.create(user=ann, issuer="https://login.example.org", subject="1")

    def says_so(account, **settings):
        orbweave.set(oidc_issuer="https://login.example.org", oidc_client_id="orbweave", **settings)
        return "come from the provider" in client.get(f"/admin/auth/user/{account.id}/change/").text

    assert [says_so(ann), says_so(client.user), says_so(ann, oidc_groups_claim="off")] == [True, False, False]


def test_the_last_superuser_cannot_lock_themselves_out(orbweave):
    client = signed_in("root", password=PASSWORD, is_staff=True, is_superuser=True)
    address, flags = f"/admin/auth/user/{client.user.id}/", ("is_active", "is_staff", "is_superuser")
    form = {"username": "root", "date_joined_0": "2025-01-01", "date_joined_1": "08:00"}
    form |= {"reader_name-TOTAL_FORMS": 0, "reader_name-INITIAL_FORMS": 0}

    def without(flag):
        return edit(client, address + "change/", form | {each: "on" for each in flags if each != flag}).text

    no_password = client.post(address + "password/", {"usable_password": "false", "unset-password": "1"}).text
    assert [
        "leave no superuser" in each for each in (*map(without, flags), no_password, *deleting(client, client.user))
    ] == [True] * 6

    User.objects.create_superuser("second", password=PASSWORD)
    without("is_active")
    assert not User.objects.get(username="root").is_active


def test_nor_can_they_give_up_the_identity_that_is_their_only_way_in(orbweave):
    client = operator()
    identity = Identity.objects.create(user=client.user, issuer="proxy", subject="root")
    moved = {"user": client.user.id, "issuer": "proxy", "subject": "other"}

    said = edit(client, f"/admin/accounts/identity/{identity.id}/change/", moved).text, *deleting(client, identity)

    assert ["leave no superuser" in each for each in said] == [True] * 3


def test_the_documented_way_back_leads_into_the_admin(orbweave, monkeypatch):
    User.objects.create_superuser("root", is_active=False)
    monkeypatch.setenv("DJANGO_SUPERUSER_PASSWORD", PASSWORD)

    call_command("createsuperuser", "--username", "rescue", "--email", "", "--noinput")

    (client := visitor()).post("/accounts/login/", {"username": "rescue", "password": PASSWORD})
    assert client.get("/admin/auth/user/").status_code == 200


def test_no_plural_is_misspelt():
    plurals = [str(model._meta.verbose_name_plural) for model in apps.get_models()]

    assert [each for each in plurals if each.endswith(("chs", "shs", "ss", "xs", "rys", "tys"))] == []
