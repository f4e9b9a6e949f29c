from dataclasses import replace
from statistics import mode

from searchsite.corpus.access.directory import Directory, directory, scope_of
from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.frontier.protocol import DEFAULT_CONCURRENCY, Credentials, Plan
from searchsite.corpus.models import Page, Site
from searchsite.corpus.models.sites import SECRETS
from searchsite.process.encryption import decrypted
from searchsite.text.urls.scope import Rules, globs_of

SAMPLED_PAGES = 25
SCANS = ("pdf", "image")

_languages = compiled(
    lambda: Page.objects.filter(url__site=integer(0)).exclude(kind__in=SCANS).values_list("lang")[:SAMPLED_PAGES]
)


def rules_of(site: Site) -> Rules:
    """As if there were no other site."""
    if site.is_a_source:
        return scope_of(site)
    patterns = globs_of(site.include), globs_of(site.exclude), tuple(site.also.split())
    return Rules(site.seed, site.landing, site.scope, site.depth, *patterns)


def credentials_of(site: Site) -> Credentials:
    return Credentials(ca=site.ca, login=site.login, **{name: decrypted(getattr(site, name)) for name in SECRETS})


def plan_of(site: Site, others: Directory | None = None, language: str = "") -> Plan:
    others = others or directory()
    return Plan(
        replace(rules_of(site), owned=others.owned, closed=others.closed_to(site)),
        kind=site.kind,
        delay=site.delay,
        concurrency=site.concurrency or DEFAULT_CONCURRENCY,
        topic=site.topic,
        check_external=site.check_external,
        credentials=credentials_of(site),
        error_page=site.status.error_page if site.id else None,
        render=site.render,
        content=site.content,
        ignore=site.ignore,
        language=language,
        noindex=site.noindex,
    )


def language_of(site_id: int) -> str:
    """That of most of its other pages, in which its scans are read. Empty while it has none."""
    return mode([str(lang) for (lang,) in _languages(site_id)] or [""])
