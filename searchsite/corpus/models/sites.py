from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import CASCADE, DO_NOTHING, Q
from django.utils import timezone

from searchsite.corpus.models.pages import Url
from searchsite.corpus.states import PUBLIC, Render, Role, SiteKind, Via
from searchsite.text.urls import MAX_URL_LENGTH, parts_of, readable
from searchsite.text.urls.scope import REFUSALS, SCOPES

MAX_CONCURRENCY = 256
MAX_DELAY = 3600
MAX_NAME_LENGTH = 100
MIN_BOOST, MAX_BOOST = 0.01, 100


class Site(models.Model):
    seed = models.CharField(max_length=MAX_URL_LENGTH, unique=True)
    kind = models.CharField(max_length=10, choices=SiteKind, default=SiteKind.GENERAL)
    name = models.CharField(
        max_length=MAX_NAME_LENGTH, blank=True, default="",
        help_text="The source that it belongs to; sites may share one. Empty takes it from the seed.",
    )  # fmt: skip
    visible = models.TextField(
        "visible to", default=PUBLIC, help_text="public, users (anyone signed in), or groups separated by commas."
    )
    boost = models.FloatField(
        default=1, validators=[MinValueValidator(MIN_BOOST), MaxValueValidator(MAX_BOOST)],
        help_text="Multiplies its pages' scores, and decides between copies.",
    )  # fmt: skip
    scope = models.CharField(max_length=10, choices=[(scope, scope) for scope in SCOPES], default="path")
    depth = models.PositiveIntegerField(default=20, help_text="Links from the seed; 0 is the seed alone.")
    pages = models.PositiveIntegerField("most pages a pass", default=100_000, validators=[MinValueValidator(1)])
    include = models.TextField(blank=True, help_text="URL globs, separated by commas.")
    exclude = models.TextField(blank=True, help_text="URL globs, separated by commas.")
    delay = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(MAX_DELAY)],
        help_text="Seconds between requests. Empty adapts to the host.",
    )  # fmt: skip
    concurrency = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_CONCURRENCY)]
    )
    topic = models.CharField(max_length=200, blank=True, help_text="For news: links with these words come first.")
    check_external = models.BooleanField("check links that leave the site", default=False)
    blocked = models.BooleanField(default=False, help_text="Removes its pages, and no crawl visits it.")
    paused = models.BooleanField(default=False, help_text="Keeps its pages, and no pass starts by itself.")
    render = models.CharField(
        max_length=10, choices=Render, default=Render.AUTO, help_text="Which pages are opened in a browser."
    )
    content = models.TextField(blank=True, default="", help_text="A CSS selector for the main text.")
    ignore = models.TextField(blank=True, default="", help_text="A CSS selector for what to leave out of it.")

    auth = models.TextField("basic auth", blank=True, help_text="user:password")
    header = models.TextField(blank=True, help_text="Name: value")
    cookie = models.TextField(blank=True, help_text="name=value; other=value")
    ca = models.TextField("private CA", blank=True, help_text="Its certificate, in PEM.")
    proxy = models.TextField(blank=True, help_text="http://proxy.example.org:3128")
    login = models.TextField("sign-in form", blank=True, default="", help_text="Its URL.")
    login_as = models.TextField("sign in as", blank=True, default="", help_text="user:password")

    is_sample = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    landing = models.TextField(blank=True, help_text="Where the seed redirects to.")
    error_page = models.JSONField(null=True, blank=True, help_text="What it answers, with 200, for a wrong path.")
    applied_rules = models.BigIntegerField(default=0, help_text="A digest of the rules that its URLs were judged by.")
    logged_claim = models.TextField(blank=True, default="", editable=False, help_text="See corpus/claim_changes.")
    changes_pending = models.BooleanField(default=False, help_text="Its options changed since its last pass began.")
    problem = models.TextField(blank=True)
    needs_sign_in = models.BooleanField(default=False, help_text="Its latest pass was turned away by a login wall.")
    held_back = models.IntegerField(default=0, help_text="Pages whose removal waits for the operator to confirm it.")
    held_back_since = models.DateTimeField(null=True, blank=True)
    outages = models.IntegerField(default=0, help_text="Passes in a row that found it down.")
    last_success_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField("next visit", null=True, blank=True)

    # The latest pass, which every crawl of the site shares.
    pass_number = models.IntegerField(default=0)
    pass_open = models.BooleanField(default=False)
    pass_started_at = models.DateTimeField(null=True, blank=True)
    surveying = models.BooleanField(default=False, help_text="Pages wait until sitemap.xml and the probe are read.")
    fetched = models.IntegerField(default=0)
    seed_read = models.BooleanField(default=False)
    seed_moved = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.seed

    @property
    def source(self) -> str:
        return self.name or default_name(self.seed)


def default_name(seed: str) -> str:
    """The seed's host and folder, such as example.org/docs."""
    parts = parts_of(seed)
    return readable(parts.origin + parts.folder).partition("://")[2].removeprefix("www.").rstrip("/")


class SiteFrame(models.Model):
    """What a site repeats at the top and bottom of its pages: see corpus/writing/boilerplate."""

    site = models.OneToOneField(Site, CASCADE, primary_key=True, related_name="frame")
    pass_number = models.IntegerField()
    keys = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"the frame of {self.site}"


class SiteUrl(models.Model):
    """A site's view of a URL: its way there, and when to go again. The queued rows are the frontier."""

    site = models.ForeignKey(Site, CASCADE, related_name="urls", db_index=False)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="holders")
    host_id = models.BigIntegerField()
    role = models.CharField(max_length=10, choices=Role, default=Role.PAGE)
    via = models.CharField(max_length=10, choices=Via, default=Via.LINK)
    depth = models.IntegerField()
    parent_id = models.BigIntegerField(null=True)
    redirects = models.SmallIntegerField(default=0, help_text="How many in a row led here.")
    refusal = models.CharField(max_length=12, choices=REFUSALS, blank=True, help_text="Empty if the site holds it.")
    trap = models.BigIntegerField(null=True, help_text="The suspected trap that it counts against.")
    on_demand = models.BooleanField(default=False, help_text="Only an on-demand crawl has fetched it.")
    listed_by = models.BigIntegerField(null=True, help_text="The id of a sitemap or a feed that names it.")
    listed_at = models.DateTimeField(null=True, help_text="Its publication time, as a feed gives it.")
    edited_until = models.DateTimeField(null=True, help_text="A sitemap says that it changes up to this time.")

    queued = models.BooleanField(default=False)
    priority = models.IntegerField(default=0, help_text="Lowest first.")
    lease = models.BigIntegerField(null=True, help_text="The run that is fetching it.")
    offered_until = models.FloatField(null=True, help_text="Its run has not begun it: see frontier/offers.")
    pass_number = models.IntegerField(null=True, help_text="The last pass that visited it.")
    looped = models.BooleanField(default=False, help_text="It led in a circle, and is being tried once more.")
    crashes = models.SmallIntegerField(default=0, help_text="Runs that died with it leased, since its last visit.")
    followed = models.BigIntegerField(default=0, help_text="The page's digest when its links were last followed.")
    loss = models.JSONField(null=True, help_text="An answer that would remove or replace the page, and waits.")
    orphaned = models.BooleanField(default=False, help_text="Its parent no longer links to it.")
    interval = models.FloatField(default=0, help_text="Seconds between visits.")
    due_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["site", "url"], name="one_row_a_site_and_url"),)
        indexes = (
            models.Index(fields=["site", "priority", "id"], name="frontier", condition=Q(queued=True)),
            models.Index(fields=["lease"], name="leased", condition=Q(lease__isnull=False)),
            models.Index(fields=["trap", "site"], name="suspects", condition=Q(trap__isnull=False)),
            models.Index(fields=["site"], name="losses", condition=Q(loss__isnull=False)),
            models.Index(fields=["site"], name="crashed", condition=Q(crashes__gt=0)),
            models.Index(fields=["listed_by"], name="being_edited", condition=Q(edited_until__isnull=False)),
        )

    def __str__(self) -> str:
        return f"{self.url} in {self.site}"
