from dataclasses import replace

from searchsite.corpus.access.directory import Directory, directory
from searchsite.corpus.frontier.protocol import DEFAULT_CONCURRENCY, Credentials, Plan
from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import SECRETS
from searchsite.process.encryption import decrypted
from searchsite.text.urls.scope import Rules, globs_of


def rules_of(site: Site) -> Rules:
    """As if there were no other site."""
    patterns = globs_of(site.include), globs_of(site.exclude), tuple(site.also.split())
    return Rules(site.seed, site.landing, site.scope, site.depth, *patterns)


def plan_of(site: Site, others: Directory | None = None) -> Plan:
    others = others or directory()
    return Plan(
        replace(rules_of(site), owned=others.owned, closed=others.closed_to(site)),
        kind=site.kind,
        delay=site.delay,
        concurrency=site.concurrency or DEFAULT_CONCURRENCY,
        topic=site.topic,
        check_external=site.check_external,
        credentials=Credentials(
            ca=site.ca, login=site.login, **{name: decrypted(getattr(site, name)) for name in SECRETS}
        ),
        error_page=site.status.error_page if site.id else None,
        render=site.render,
        content=site.content,
        ignore=site.ignore,
        noindex=site.noindex,
    )
