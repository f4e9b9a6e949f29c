import hashlib
import secrets
import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from searchsite.corpus.models import Site

HEARTBEAT_TIMEOUT = timedelta(seconds=15)


class CrawlRun(models.Model):
    """One `scrapy crawl` process, whether the site asked for it or someone typed it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"

    ACTIVE = (State.QUEUED, State.RUNNING)
    LOOKUP = "ondemand"

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    spider = models.CharField(max_length=20)
    sites = models.ManyToManyField(Site, related_name="runs", blank=True)
    word = models.CharField(max_length=200, blank=True, db_index=True)
    full = models.BooleanField(default=True, help_text="Asks for every page, not only for those that are due.")
    joins = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="joiners")
    worker = models.CharField(max_length=100, blank=True, help_text="Empty for a run that was typed.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    stop_requested = models.BooleanField(default=False)
    machine = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    fetched = models.IntegerField(default=0)
    hosts = models.IntegerField(default=0)
    found = models.IntegerField(default=0, help_text="Pages with the word.")
    rate = models.FloatField("pages a second", default=0)
    outcome = models.TextField(blank=True)

    class Meta:
        verbose_name = "run"

    def __str__(self) -> str:
        return f"{self.spider} {self.pk}"

    @property
    def headline(self) -> str:
        return self.outcome.partition("\n")[0]

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE


class Worker(models.Model):
    name = models.CharField(max_length=100, unique=True)
    heartbeat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class MissedWord(models.Model):
    """A word that was searched for and that no page had. Who searched is not kept, nor at what time of day."""

    word = models.CharField(max_length=200, unique=True)
    times = models.IntegerField(default=1)
    last_missed = models.DateField(db_index=True)

    def __str__(self) -> str:
        return self.word


class RobotsFile(models.Model):
    """The robots.txt that one of a site's hosts last gave."""

    origin = models.CharField(max_length=320, unique=True)
    site = models.ForeignKey(Site, models.CASCADE, related_name="robots_files")
    agent = models.TextField(help_text="The name that the crawler went by.")
    body = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.origin}/robots.txt"


class Snapshot(models.Model):
    """The index's size at one time, for the dashboard's charts."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    pages = models.IntegerField()
    hosts = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.pages} pages at {self.at}"


class PushToken(models.Model):
    """Lets a site's owner write that site alone over HTTP."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True, help_text="Who has it.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    used_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"token for {self.site}"

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @classmethod
    def issue(cls, site: Site, label: str = "") -> tuple["PushToken", str]:
        secret = (token := cls(site=site, label=label[:100])).new_secret()
        token.save()
        return token, secret

    def new_secret(self) -> str:
        secret = "ow_" + secrets.token_urlsafe(32)
        self.digest = self.digest_of(secret)
        return secret
