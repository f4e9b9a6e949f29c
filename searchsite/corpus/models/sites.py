import re
import secrets
from collections.abc import Collection, Mapping
from copy import copy
from functools import lru_cache
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import CASCADE, DO_NOTHING, Exists, OuterRef, Q, Subquery
from django.utils import timezone

from searchsite.corpus.models.pages import Url
from searchsite.corpus.sites import source_types
from searchsite.corpus.states import PRIVATE, PUBLIC, SHOWN, Noindex, Permissions, Render, SiteKind
from searchsite.process.encryption import decrypted, encrypted, is_encrypted
from searchsite.text.urls import MAX_URL_LENGTH, parts_of, readable
from searchsite.text.urls.scope import SCOPES

MAX_CONCURRENCY = 256
MAX_DELAY = 3600
MAX_NAME_LENGTH = 100
MIN_BOOST, MAX_BOOST = 0.01, 100
CREDENTIALS = ("auth", "header", "cookie", "login_as")
HAS_CREDENTIALS = ~Q(**dict.fromkeys(CREDENTIALS, ""))
SECRETS = (*CREDENTIALS, "proxy", "ssh_key")  # these are stored encrypted, or as env:NAME
FROM_ENVIRONMENT = re.compile(r"env:(\w+)", re.ASCII)


def is_secret(name: str, value: Any) -> bool:
    return name in SECRETS and bool(value) and not FROM_ENVIRONMENT.fullmatch(value)


class CrawlOptions(models.Model):
    """Which pages a crawl takes, how fast, and how it reads them."""

    scope = models.CharField(max_length=10, choices=[(scope, scope) for scope in SCOPES], default="path")
    depth = models.PositiveIntegerField(default=20, help_text="Links from the seed; 0 is the seed alone.")
    pages = models.PositiveIntegerField("most pages a pass", default=100_000, validators=[MinValueValidator(1)])
    include = models.TextField(blank=True, help_text="URL globs, separated by commas.")
    exclude = models.TextField(blank=True, help_text="URL globs, separated by commas.")
    also = models.TextField(blank=True, default="", help_text="Single pages beyond these rules, separated by spaces.")
    delay = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(MAX_DELAY)],
        help_text="Seconds between requests. Empty adapts to the host.",
    )  # fmt: skip
    concurrency = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_CONCURRENCY)]
    )
    topic = models.CharField(max_length=200, blank=True, help_text="For news: links with these words come first.")
    check_external = models.BooleanField("check links that leave the site", default=False)
    render = models.CharField(
        max_length=10, choices=Render, default=Render.AUTO, help_text="Which pages are opened in a browser."
    )
    content = models.TextField(blank=True, default="", help_text="A CSS selector for the main text.")
    ignore = models.TextField(blank=True, default="", help_text="A CSS selector for what to leave out of it.")
    noindex = models.CharField("pages marked noindex", max_length=10, choices=Noindex, default=Noindex.OBEY)

    class Meta:
        abstract = True


class ConnectionOptions(models.Model):
    """How a crawl gets in. Secrets are encrypted when they are saved, and decrypted only for a crawl's plan."""

    auth = models.TextField("basic auth", blank=True, help_text="user:password")
    header = models.TextField(blank=True, help_text="Name: value")
    cookie = models.TextField(blank=True, help_text="name=value; other=value")
    ca = models.TextField("private CA", blank=True, help_text="Its certificate, in PEM.")
    proxy = models.TextField(blank=True, help_text="http://proxy.example.org:3128")
    login = models.TextField("sign-in form", blank=True, default="", help_text="Its URL.")
    login_as = models.TextField("sign in as", blank=True, default="", help_text="user:password")

    class Meta:
        abstract = True


class SourceOptions(models.Model):
    """For a site that is no web site."""

    link = models.TextField(blank=True, default="", help_text="The address under which people open its files.")
    permissions = models.CharField("a document's readers", max_length=10, choices=Permissions, default=Permissions.SITE)
    branch = models.TextField(blank=True, default="", help_text="Empty for the repository's default.")
    endpoint = models.TextField("S3 server", blank=True, default="", help_text="Empty for Amazon's.")
    ssh_key = models.TextField("SSH key", blank=True, default="", help_text="A private key with no passphrase.")

    class Meta:
        abstract = True


# With such a status, a site's last problem is over.
HEALTHY = {"outages": 0, "held_back": 0, "needs_sign_in": False, "redirects_to": "", "seed_read": True}


def new_site_stamp() -> int:
    """Short enough for all sites' stamps to be added up."""
    return secrets.randbits(40)


class Site(CrawlOptions, ConnectionOptions, SourceOptions):
    """What the operator wrote. What has been found out since is in its `status`."""

    seed = models.CharField(max_length=MAX_URL_LENGTH, unique=True)
    kind = models.CharField(max_length=10, choices=SiteKind, default=SiteKind.GENERAL)
    name = models.CharField(
        max_length=MAX_NAME_LENGTH, blank=True, default="",
        help_text="The source that it belongs to; sites may share one. Empty takes it from the seed.",
    )  # fmt: skip
    visible = models.TextField(
        "visible to", default=PUBLIC,
        help_text="public, users (anyone signed in), private (superusers), or groups separated by commas.",
    )  # fmt: skip
    visible_chosen = models.BooleanField(default=False, editable=False)  # if not, credentials make it private
    boost = models.FloatField(
        default=1, validators=[MinValueValidator(MIN_BOOST), MaxValueValidator(MAX_BOOST)],
        help_text="Multiplies its pages' scores, and decides between copies.",
    )  # fmt: skip
    blocked = models.BooleanField(default=False, help_text="Removes its pages, and no crawl visits it.")
    paused = models.BooleanField(default=False, help_text="Keeps its pages, and no pass starts by itself.")
    is_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    landing = models.TextField(blank=True, help_text="Where the seed leads, if the scope has followed it.")
    # A trigger renews it with each write. The sum of all tells a process that the sites it has read are outdated.
    stamp = models.BigIntegerField(default=new_site_stamp, editable=False, db_index=True)

    def __str__(self) -> str:
        return self.seed

    def save(self, *args: Any, **kwargs: Any) -> None:
        is_new = self._state.adding
        if is_new:
            vars(self).update(self.changes_by({}))
        for name in SECRETS:
            if is_secret(name, value := getattr(self, name)) and not is_encrypted(value):
                setattr(self, name, encrypted(value))
        super().save(*args, **kwargs)
        if is_new:
            self.status = SiteStatus.objects.get_or_create(site=self)[0]

    def changes_by(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that these options would change. Credentials make a site private unless someone has said who
        may see it, and it stays so without them, since its pages were read with them. So is a source."""
        wanted = {
            **options,
            "visible_chosen": options.get("visible_chosen", self.visible_chosen or "visible" in options),
        }
        if self.is_a_source:
            wanted["kind"] = SiteKind.PUSH if self.seed.startswith("push:") else SiteKind.SOURCE
        is_public_by_default = wanted.get("visible", self.visible) == PUBLIC and not wanted["visible_chosen"]
        has_credentials = any(wanted.get(name, getattr(self, name)) for name in CREDENTIALS)
        if is_public_by_default and (has_credentials or self.is_a_source):
            wanted["visible"] = PRIVATE
        return {name: value for name, value in wanted.items() if not self._has(name, value)}

    def _has(self, name: str, value: Any) -> bool:
        own = getattr(self, name)
        return bool(own == value or (name in SECRETS and decrypted(own) == value))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """An unsaved copy."""
        site = copy(self)
        vars(site).update(self.changes_by(options))
        return site

    @property
    def is_a_source(self) -> bool:
        return not self.seed.startswith(("http://", "https://"))

    @property
    def label(self) -> str:
        return known.label if (known := source_types.type_of(self.seed)) else self.get_kind_display()

    @property
    def has_default_visibility(self) -> bool:
        return not self.visible_chosen and self.visible in (PUBLIC, PRIVATE)

    @property
    def unreadable_secrets(self) -> list[str]:
        return [name for name in SECRETS if is_encrypted(decrypted(getattr(self, name)))]

    @property
    def source(self) -> str:
        return self.name or default_name(self.seed)

    @property
    def has_credentials(self) -> bool:
        return any(getattr(self, name) for name in CREDENTIALS)

    @property
    def has_results(self) -> bool:
        return bool(with_results([self.id]))


def with_results(site_ids: Collection[int]) -> set[int]:
    # With a join, SQLite would go through all sites' pages for each site.
    is_shown = Exists(Url.objects.filter(id=OuterRef("url"), state__in=SHOWN))
    shown = Holding.objects.filter(is_shown, site=OuterRef("id")).values("id")[:1]
    sites = Site.objects.filter(id__among=site_ids).values_list("id", Subquery(shown))
    return {site_id for site_id, holding in sites if holding}


@lru_cache(maxsize=1000)
def default_name(seed: str) -> str:
    """The seed's host and folder, such as example.org/docs. For a source, the end of its seed."""
    if not seed.startswith(("http://", "https://")):
        return readable(re.split("[:/]", seed)[-1]).removesuffix(".git").replace('"', "'") or seed
    parts = parts_of(seed)
    return readable(parts.origin + parts.folder).partition("://")[2].removeprefix("www.").rstrip("/")


class SiteStatus(models.Model):
    """How a site is doing, and its latest pass, which every crawl of the site shares."""

    site = models.OneToOneField(Site, CASCADE, primary_key=True, related_name="status")
    changes_pending = models.BooleanField(default=False)  # its options changed since its last pass began
    problem = models.TextField(blank=True)
    needs_sign_in = models.BooleanField(default=False)  # its latest pass was turned away by a login wall or a source
    held_back = models.IntegerField(default=0)  # pages whose removal waits for the operator to confirm it
    held_back_since = models.DateTimeField(null=True, blank=True)
    listed_by = models.BigIntegerField(null=True, blank=True)  # the run that has a source's pass
    outages = models.IntegerField(default=0)  # passes in a row that found it down
    last_success_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField("next visit", null=True, blank=True)

    pass_number = models.IntegerField(default=0)
    pass_open = models.BooleanField(default=False)
    pass_started_at = models.DateTimeField(null=True, blank=True)
    surveying = models.BooleanField(default=False)  # pages wait until sitemap.xml and the probe are read
    fetched = models.IntegerField(default=0)
    seed_read = models.BooleanField(default=False)
    seed_moved = models.BooleanField(default=False)
    redirects_to = models.TextField(blank=True)  # a page outside the scope that the seed has led to
    error_page = models.JSONField(null=True, blank=True)  # what it answers, with 200, for a wrong path
    applied_rules = models.BigIntegerField(default=0)  # a digest of the rules that its URLs were judged by

    class Meta:
        verbose_name_plural = "site statuses"

    def __str__(self) -> str:
        return f"the status of {self.site}"

    @property
    def current_problem(self) -> str:
        return self.problem if any(getattr(self, name) != value for name, value in HEALTHY.items()) else ""


class Holding(models.Model):
    """A site has read this URL. What it answered stays stored as long as any site holds it."""

    site = models.ForeignKey(Site, CASCADE, related_name="holdings", db_index=False)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="holdings")
    left_out = models.BooleanField(default=False)  # the site's rules now leave it out; its removal waits

    class Meta:
        constraints = (models.UniqueConstraint(fields=["site", "url"], name="one_holding_a_site_and_url"),)

    def __str__(self) -> str:
        return f"{self.site} holds {self.url}"


class SiteFrame(models.Model):
    """What a site repeats at the top and bottom of its pages: see corpus/writing/boilerplate."""

    site = models.OneToOneField(Site, CASCADE, primary_key=True, related_name="frame")
    pass_number = models.IntegerField()
    keys = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"the frame of {self.site}"


class AccessList(models.Model):
    """Who may read some of a source's documents, which name it among their readers: see corpus/access/acls."""

    id = models.BigIntegerField(primary_key=True)
    site = models.ForeignKey(Site, CASCADE, related_name="access_lists")
    checks = models.JSONField()
    stamp = models.BigIntegerField(db_index=True)  # the highest tells a process that what it has read is outdated

    def __str__(self) -> str:
        return f"an access list of {self.site}"
