from searchsite.corpus.access import scopes
from searchsite.corpus.frontier.protocol import DEFAULT_CONCURRENCY, Credentials, Plan
from searchsite.corpus.models import Site
from searchsite.corpus.states import SiteKind
from searchsite.text.urls.scope import Rules
from searchsite.text.urls.scope import globs_of as globs_of


def owned_roots() -> tuple[str, ...]:
    return tuple(Site.objects.filter(kind=SiteKind.OWNER).order_by("seed").values_list("seed", flat=True))


def current_plan(site: Site) -> Plan:
    """With the scopes that other sites own."""
    return plan_of(site, owned_roots(), scopes.closed_to(site, scopes.restricted_claims()))


def replanned(site: Site, earlier: Plan) -> Plan:
    """After the site itself has changed."""
    return plan_of(site, earlier.rules.owned, earlier.rules.closed)


def plan_of(site: Site, owned: tuple[str, ...], closed: tuple[Rules, ...] = ()) -> Plan:
    include, exclude = globs_of(site.include), globs_of(site.exclude)
    rules = Rules(site.seed, site.landing, site.scope, site.depth, include, exclude, owned, closed)
    return Plan(
        rules,
        kind=site.kind,
        delay=site.delay,
        concurrency=site.concurrency or DEFAULT_CONCURRENCY,
        topic=site.topic,
        check_external=site.check_external,
        credentials=Credentials(site.auth, site.header, site.cookie, site.ca, site.proxy, site.login, site.login_as),
        error_page=site.error_page,
        render=site.render,
        content=site.content,
        ignore=site.ignore,
    )
