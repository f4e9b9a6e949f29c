import shutil
import ssl
import subprocess
from base64 import b64encode

import pytest
import trustme

from searchsite.corpus.models import Site
from searchsite.corpus.sites.options import PARSERS
from searchsite.corpus.sites.registry import remember
from searchsite.corpus.sites.seeds import parse_seed
from tests.crawler.scenarios import scenario
from tests.support.web_server import Answer, moved, page_html

BASIC = "Basic " + b64encode(b"ann:s3cret").decode()


def secure_site(new_site, orbweave, name="127.0.0.1", authority=None):
    """The site, and the file of the CA that signed for it."""
    authority, context = authority or trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    site = new_site(tls=context)
    site.page("/", "otter")
    authority.cert_pem.write_to_path(file := orbweave.folder / f"{id(site)}.pem")
    return site, file


@scenario
def test_a_certificate_is_refused_until_its_private_ca_is_given(new_site, orbweave):
    site, ca = secure_site(new_site, orbweave)
    yield site.crawl()
    assert (site.asked, "certificate" in site.row().status.problem) == ([], True)
    yield site.crawl(ca=ca)
    assert site.found("otter") == ["/"]


@scenario
def test_the_ca_may_be_an_intermediate_certificate(new_site, orbweave):
    site, ca = secure_site(new_site, orbweave, authority=trustme.CA().create_child_ca())
    yield site.crawl(ca=ca)
    assert site.found("otter") == ["/"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@scenario
def test_the_ca_may_be_a_root_with_no_key_usage(new_site, orbweave):
    """From 3.13 on, Python refuses such a root by default."""
    for command in (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=Root -keyout root.key -out root.pem",
        "req -newkey rsa:2048 -nodes -subj /CN=Wiki -addext subjectAltName=IP:127.0.0.1 -keyout wiki.key -out wiki.csr",
        "x509 -req -in wiki.csr -copy_extensions copy -CA root.pem -CAkey root.key -out wiki.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=orbweave.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(orbweave.folder / "wiki.pem", orbweave.folder / "wiki.key")
    site = new_site(tls=context)
    site.page("/", "otter")
    yield site.crawl(ca=orbweave.folder / "root.pem")
    assert site.found("otter") == ["/"]


@scenario
def test_a_certificate_for_another_name_is_refused(new_site, orbweave):
    site, ca = secure_site(new_site, orbweave, "other.test")
    yield site.crawl(ca=ca)
    assert (site.asked, "certificate" in site.row().status.problem) == ([], True)


@scenario
def test_credentials_go_to_the_sites_own_origin_alone(site, new_site):
    other = new_site()
    site.page("/", links=[other.url(), "/away"])
    site.answers |= {"/away": moved(other.url("/landing")), "/robots.txt": moved(other.url("/rules"))}
    yield site.crawl(scope="web", auth="ann:s3cret", header="X-Key: s3cret", cookie="key=s3cret")

    def sent(server):
        return {tuple(each.headers[name] for name in ("Authorization", "X-Key", "Cookie")) for each in server.asked}

    assert sorted(other.paths()) == ["/", "/landing", "/rules"]
    assert (sent(site), sent(other)) == ({(BASIC, "s3cret", "key=s3cret")}, {(None, None, None)})


@scenario
def test_a_session_cookie_that_the_site_renews_does_not_go_to_another_port(site, new_site):
    other = new_site()
    site.page("/", links=[other.url()], headers={"Set-Cookie": "key=renewed"})
    yield site.crawl(scope="web", cookie="key=s3cret")
    assert {each.headers["Cookie"] for each in other.asked} == {None}


@scenario
def test_a_site_is_reached_through_its_proxy(site, new_site):
    proxy = new_site()
    proxy.answers[site.url()] = Answer(page_html("proxied", "otter"))
    yield site.crawl(proxy=proxy.origin)
    assert (site.found("otter"), site.asked) == (["/"], [])


@scenario
def test_links_and_redirects_to_another_private_address_are_refused(site, new_site):
    neighbour, inner = new_site(), new_site("127.0.0.2")
    site.page("/", links=[neighbour.url(), inner.url(), "/away"])
    site.answers["/away"] = moved(inner.url("/landing"))
    yield site.crawl(scope="web")
    assert (neighbour.paths(), inner.asked) == (["/"], [])
    assert "private address" in inner.reason("/")
    assert "private address" in inner.reason("/landing")


@scenario
def test_a_seed_robots_txt_or_a_sitemap_cannot_lead_to_another_private_address(new_site):
    inner, leading = new_site("127.0.0.2"), {path: new_site() for path in ("/", "/robots.txt", "/sitemap.xml")}
    for path, site in leading.items():
        site.answers[path] = moved(inner.url(path))
    yield [seed for site in leading.values() for seed in site.crawl(scope="web")]
    assert inner.asked == []
    assert all(site.requests(path) for path, site in leading.items())


@scenario
def test_a_name_that_resolves_to_another_private_address_is_refused(site, new_site, orbweave):
    outer, by_name = new_site("127.0.0.3"), site.url().replace("127.0.0.1", "localhost")
    outer.page("/", links=[by_name])
    yield outer.crawl(scope="web")
    assert (site.asked, "private address" in orbweave.page(by_name)["reason"]) == ([], True)


def test_a_setting_allows_a_private_network(orbweave, site, new_site):
    allowed, refused = new_site("127.0.0.2"), new_site("127.0.0.4")
    site.page("/", links=[allowed.url(), refused.url()])
    orbweave.set(allowed_networks="127.0.0.2/31").crawl(seeds=site.url(), scope="web")
    assert (allowed.paths(), refused.asked) == (["/"], [])


def test_credentials_are_in_no_log_and_no_answer_of_the_api(orbweave, site):
    site.page("/", "otter", ["/gone"])
    seed = site.url().replace("://", "://ann:s3cret@")
    ended = orbweave.crawl(
        "dictionary", "-L", "DEBUG", seeds=seed, header="X-Key: s3cret", cookie="key=s3cret", visible="public"
    )
    assert site.asked[-1].headers["Authorization"] == BASIC
    shown = str([ended, orbweave.api("search", q="otter"), orbweave.page(site.url()), orbweave.api("stats")])
    assert "s3cret" not in shown
    assert BASIC not in shown


def test_a_secret_may_come_from_the_environment_and_from_no_other_variable(orbweave, new_site):
    sites = {name: new_site() for name in ("WIKI", "HOME", "ODD")}
    for name, site in sites.items():
        site.page("/", "otter")
        remember([parse_seed(site.url())], None, {"cookie": PARSERS["cookie"](f"env:{name}"), "delay": 0})
    ended = orbweave.set(credential_wiki="key=s3cret", credential_odd="s3cret").crawl()
    assert {each.headers["Cookie"] for each in sites["WIKI"].asked} == {"key=s3cret"}
    assert sites["HOME"].asked == sites["ODD"].asked == []
    assert "ORBWEAVE_CREDENTIAL_HOME, which is not set" in ended.out + ended.err
    assert "ORBWEAVE_CREDENTIAL_ODD: cookie must look like" in ended.out + ended.err
    assert "s3cret" not in str([ended, list(Site.objects.values())])
