from typing import Self

from django.db import models
from django.db.models import CASCADE, DO_NOTHING, Q

from searchsite.corpus.models.pages import Url
from searchsite.corpus.models.sites import Site
from searchsite.corpus.states import Role, Via
from searchsite.text.urls.scope import REFUSALS


class SiteUrls(models.QuerySet["SiteUrl"]):
    def admitted(self) -> Self:
        """Those that the site's rules let in, whether or not it has read them yet."""
        return self.filter(refusal="")


class SiteUrl(models.Model):
    """A URL that a site's crawl has found: its link path, and when to go again. The queued rows are the frontier."""

    site = models.ForeignKey(Site, CASCADE, related_name="urls", db_index=False)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="site_urls")
    host_id = models.BigIntegerField()
    role = models.CharField(max_length=10, choices=Role, default=Role.PAGE)
    via = models.CharField(max_length=10, choices=Via, default=Via.LINK)
    depth = models.IntegerField()
    parent_id = models.BigIntegerField(null=True)
    redirects = models.SmallIntegerField(default=0, help_text="How many in a row led here.")
    refusal = models.CharField(max_length=12, choices=REFUSALS, blank=True)  # empty if the rules admit it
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
    orphaned = models.BooleanField(default=False, help_text="Its parent no longer links to it.")
    interval = models.FloatField(default=0, help_text="Seconds between visits.")
    due_at = models.DateTimeField(null=True)

    objects = SiteUrls.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["site", "url"], name="one_row_a_site_and_url"),)
        indexes = (
            models.Index(fields=["site", "priority", "id"], name="frontier", condition=Q(queued=True)),
            models.Index(fields=["lease"], name="leased", condition=Q(lease__isnull=False)),
            models.Index(fields=["trap", "site"], name="suspects", condition=Q(trap__isnull=False)),
            models.Index(fields=["site"], name="crashed", condition=Q(crashes__gt=0)),
            models.Index(fields=["listed_by"], name="being_edited", condition=Q(edited_until__isnull=False)),
        )

    def __str__(self) -> str:
        return f"{self.url} in {self.site}"


class PendingRemoval(models.Model):
    """An answer that would remove or replace a stored page, and waits: see frontier/pending_removals."""

    site = models.ForeignKey(Site, CASCADE, related_name="pending_removals", db_index=False)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="pending_removals")
    answer = models.JSONField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["site", "url"], name="one_removal_a_site_and_url"),)

    def __str__(self) -> str:
        return f"the removal of {self.url} from {self.site}"
