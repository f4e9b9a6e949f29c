"""What real providers do, and who of their users gets in."""

import pytest
from django.contrib.auth.models import User

from searchsite.accounts import admission, feed_keys, oidc_provider, tokens
from searchsite.accounts.models import Identity, Preferences
from searchsite.accounts.oidc_claims import GOOGLE, verified_domain
from searchsite.accounts.open_issuers import may_be_open
from searchsite.errors import InputError
from tests.support.scripted_provider import ScriptedProvider, as_json
from tests.support.web_server import Answer
from tests.web.visitors import PASSWORD, visitor

GUID, OTHER_GUID = "0b5c7d7e-1f0a-4c57-9a55-3c1f6a1d2e90", "7d7e0b5c-1f0a-4c57-9a55-3c1f6a1d2e91"
MICROSOFT = "https://login.microsoftonline.com"


@pytest.fixture
def provider(orbweave, site):
    oidc_provider._client.cache_clear()  # a port may be used twice
    made = ScriptedProvider(site)
    orbweave.set(**made.settings)
    return made


def groups_of(subject="ada"):
    return {group.name for group in User.objects.get(identity__subject=subject).groups.all()}


def verified(email):
    return {"email": email, "email_verified": True}


def test_only_a_verified_address_in_the_very_domain_gets_an_account(provider, orbweave):
    orbweave.set(oidc_allow="Kelp.org, @other.org")
    domains = [
        "notkelp.org",
        "kelp.org.evil.test",
        "mail.kelp.org",
        "\u212aelp.org",
        "kelp.org@evil.test",
        "x@kelp.org",
    ]
    strangers = [verified(f"ada@{domain}") for domain in domains]
    strangers += [{"email": "ada@kelp.org", "email_verified": value} for value in (False, "false", None)]
    strangers += [{"preferred_username": "ada@kelp.org", "hd": "kelp.org"}, verified("kelp.org")]
    assert [claims for claims in strangers if provider.sign_on(**claims) != 403] == []
    provider.user_info = verified("eve@evil.test")
    assert provider.sign_on(email="ada@kelp.org") == 403
    assert not User.objects.exists()

    assert provider.sign_on("1", **verified("Ada@KELP.org")) == 302
    assert provider.sign_on("2", email="bob@other.org", xms_edov=True) == 302
    provider.user_info = {"email": "cy@kelp.org", "email_verified": "true"}
    assert provider.sign_on("3", preferred_username="cy", groups=[]) == 302


def test_at_google_the_domain_is_the_workspaces():
    people = [verified("ada@kelp.org"), verified("ada@kelp.org") | {"hd": "kelp.org"}, verified("ada@gmail.com")]
    assert [verified_domain({"iss": GOOGLE} | claims) for claims in people] == ["", "kelp.org", "gmail.com"]


def test_any_group_can_be_allowed(provider, orbweave):
    orbweave.set(oidc_allow=f'group:/hr, group:"Sales, EMEA", "group:a,b", group:{GUID.upper()}')
    assert {provider.sign_on(groups=[name]) for name in ("/hr", "Sales, EMEA", "a,b", GUID)} == {302}
    assert {provider.sign_on(groups=[name]) for name in ("/hr/interns", "/x/hr", "Sales", "a", "/HR")} == {403}


@pytest.mark.parametrize("cause", ["the setting", "the provider"])
def test_whoever_is_no_longer_allowed_loses_sessions_tokens_and_feeds(provider, orbweave, cause):
    def answers():
        with_token = visitor().get("/api/stats", headers={"Authorization": f"Bearer {secret}"})
        return [each.status_code for each in (browser.get("/api/stats"), with_token, *map(visitor().get, feeds))]

    browser = visitor()
    provider.sign_on(browser=browser, **verified("ada@gmail.com"), groups=["hr"])
    token, secret = tokens.prepare(ada := User.objects.get())
    token.save()
    own = Preferences.objects.create(user=ada)
    feeds = [f"/watches/feed/{own.feed_secret}", f"/news/feed/{feed_keys.news_key_of(ada)}"]
    orbweave.set(oidc_allow="kelp.org, group:hr")
    assert answers() == [200] * 4

    if cause == "the setting":
        orbweave.set(oidc_allow="kelp.org")
    else:
        assert provider.sign_on(**verified("ada@gmail.com"), groups=[]) == 403
    assert answers() == [401, 401, 404, 404]
    assert provider.sign_on(**verified("ada@kelp.org")) == 302
    assert answers() == [200] * 4


def test_local_and_proxy_accounts_need_no_allowing(provider, orbweave):
    orbweave.set(oidc_allow="kelp.org")
    users = [
        User.objects.create_user(name, password=PASSWORD if name == "moved" else None) for name in ("moved", "b", "c")
    ]
    Identity.objects.create(user=users[0], issuer=provider.issuer, subject="1")
    Identity.objects.create(user=users[1], issuer="proxy", subject="b")
    assert all(map(admission.is_admitted, users))


def test_which_issuers_need_an_allow_list():
    known = [GOOGLE, "https://GitLab.com./", "https://appleid.apple.com", "https://kelp.eu.auth0.com/"]
    known += [f"{MICROSOFT}/{tenant}/v2.0" for tenant in ("common", "Consumers", "organizations")]
    own = [f"{MICROSOFT}/{GUID}/v2.0", "https://kelp.okta.com", "https://gitlab.kelp.org", "https://sso.internal"]
    assert all(may_be_open(issuer, "") for issuer in known)
    assert not any(may_be_open(issuer, "https://search.kelp.org") for issuer in [*own, "http://127.0.0.1:8080"])
    assert may_be_open("https://id.social.net", "https://search.kelp.org")


def test_nothing_starts_with_an_open_issuer_and_no_allow_list(orbweave):
    orbweave.set(oidc_issuer=GOOGLE, oidc_client_id="orbweave")
    assert "set ORBWEAVE_OIDC_ALLOW" in orbweave.manage("serve", status=2).last_line
    orbweave.set(oidc_allow="*", oidc_groups_claim="off")
    admission.check_settings()
    for wrong in ("ada@kelp.org", "*.kelp.org", "hr", "group:", ",", "group:hr"):
        orbweave.set(oidc_allow=wrong)
        with pytest.raises(InputError, match="ORBWEAVE_OIDC_ALLOW"):
            admission.check_settings()


def test_a_scope_that_the_client_lacks_is_left_out(provider, orbweave):
    provider.refused_scopes = {"groups"}
    assert (provider.sign_on(groups=["/hr"]), groups_of()) == (302, {"/hr"})
    assert provider.scopes == ["openid profile email groups", "openid profile email"]
    orbweave.set(oidc_groups_claim="roles")
    assert (provider.sign_on(), provider.scopes[-1]) == (302, "openid profile email roles")
    provider.refused_scopes = {"openid"}
    assert provider.sign_on() == 400

    browser = visitor()
    browser.get("/accounts/oidc/")
    assert browser.get("/accounts/oidc/callback", {"error": "invalid_scope", "state": "forged"}).status_code == 400


@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_groups_that_do_not_fit_in_entras_token_come_from_graph_or_stay(provider, site, new_site, overage, caplog):
    def graph(next_page):
        return as_json({"value": [{"id": GUID}], "@odata.nextLink": next_page})

    site.answers["/v1.0/me/transitiveMemberOf"] = graph(site.url("/more"))
    site.answers["/more"] = as_json({"value": [{"id": OTHER_GUID}]})
    assert (provider.sign_on(**overage), groups_of()) == (302, {GUID, OTHER_GUID})
    assert site.requests("/more")[0].headers["Authorization"] == "Bearer access"

    other = new_site()
    for failure in (as_json({}, 403), graph(other.url())):
        site.answers["/v1.0/me/transitiveMemberOf"] = failure
        assert (provider.sign_on(**overage), groups_of()) == (502, {GUID, OTHER_GUID})
    assert ("grant the application User.Read" in caplog.text, other.asked) == (True, [])


@pytest.mark.parametrize("path", ["/keys", "/token", "/.well-known/openid-configuration"])
def test_an_answer_of_the_wrong_shape_is_the_providers_fault_and_is_not_kept(provider, site, path):
    good = site.answers[path]
    wrong = [Answer("<h1>Maintenance"), Answer(""), as_json([]), as_json(None)]
    wrong += [as_json({}), as_json({"keys": []}), as_json({"keys": [7]})] if path != "/token" else []
    for site.answers[path] in wrong:
        assert provider.sign_on() == 502
    site.answers[path] = good
    assert provider.sign_on() == 302


def test_user_info_may_be_closed_but_its_outage_takes_no_groups(provider, site):
    site.answers["/userinfo"] = as_json({"error": "insufficient_scope"}, 403)
    assert (provider.sign_on("bob"), provider.sign_on(groups=["hr"]), groups_of()) == (302, 302, {"hr"})
    site.answers["/userinfo"] = Answer(status=503)
    assert (provider.sign_on(groups=["hr"]), provider.sign_on(), groups_of()) == (302, 502, {"hr"})
    site.answers["/userinfo"] = as_json({"sub": "bob", "groups": ["board"]})
    assert (provider.sign_on(), groups_of()) == (400, {"hr"})


def test_an_issuer_that_differs_from_its_url_is_named(provider, site, caplog):
    provider.metadata["issuer"] = site.url("/realms/staff")
    assert provider.sign_on() == 502
    assert f"calls itself {site.url('/realms/staff')}, and not {site.origin}. Set ORBWEAVE_OIDC_ISSUER" in caplog.text
    provider.metadata["issuer"] = site.url("/")
    assert (provider.sign_on(iss=site.url("/other")), provider.sign_on(iss=site.url("/"))) == (400, 302)


def test_with_many_tenants_each_is_its_own_issuer_and_only_ids_name_groups(orbweave, site):
    provider = ScriptedProvider(site, "/common/v2.0")
    provider.metadata["issuer"] = site.url("/{tenantid}/v2.0")
    orbweave.set(**provider.settings, oidc_allow="*")
    assert provider.sign_on(iss=site.url("/one/v2.0"), tid="two") == 400
    assert provider.sign_on(iss=site.url("/one/v2.0"), tid="one", groups=["hr", GUID]) == 302
    assert (groups_of(), Identity.objects.get().issuer) == ({GUID}, site.url("/one/v2.0"))
