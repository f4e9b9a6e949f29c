from searchsite.corpus.frontier.protocol import DEFAULT_CONCURRENCY, Access, Plan
from searchsite.corpus.models import Site
from searchsite.corpus.states import SiteKind
from searchsite.text.urls.scope import Rules


def owned_roots() -> tuple[str, ...]:
    return tuple(Site.objects.filter(kind=SiteKind.OWNER).order_by("seed").values_list("seed", flat=True))


def globs_of(text: str) -> tuple[str, ...]:
    return tuple(glob.strip() for glob in text.replace("\n", ",").split(",") if glob.strip())


def plan_of(site: Site, owned: tuple[str, ...]) -> Plan:
    rules = Rules(
        site.seed, site.landing, site.scope, site.depth, globs_of(site.include), globs_of(site.exclude), owned
    )
    return Plan(
        rules,
        kind=site.kind,
        delay=site.delay,
        concurrency=site.concurrency or DEFAULT_CONCURRENCY,
        topic=site.topic,
        check_external=site.check_external,
        access=Access(site.auth, site.header, site.cookie, site.ca, site.proxy, site.login, site.login_as),
        error_page=site.error_page,
        render=site.render,
        content=site.content,
        ignore=site.ignore,
    )
