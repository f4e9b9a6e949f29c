import secrets

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


def new_secret() -> str:
    return secrets.token_urlsafe(24)


class Preferences(models.Model):
    class Theme(models.TextChoices):
        SYSTEM = "system", "As the system"
        LIGHT = "light"
        DARK = "dark"

    class Density(models.TextChoices):
        COMFORTABLE = "comfortable"
        COMPACT = "compact"

    user = models.OneToOneField(User, models.CASCADE, related_name="preferences")
    theme = models.CharField(max_length=10, choices=Theme, default=Theme.SYSTEM)
    density = models.CharField("list density", max_length=12, choices=Density, default=Density.COMFORTABLE)
    per_page = models.IntegerField("results per page", choices=[(n, str(n)) for n in (10, 20, 50)], default=10)
    keep_history = models.BooleanField("keep my searches", default=True)
    feed_secret = models.CharField(max_length=40, unique=True, default=new_secret, editable=False)

    def __str__(self) -> str:
        return "preferences"


class Search(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="searches", db_index=False)
    query = models.TextField()
    at = models.DateTimeField()  # to the second, as it is exported

    class Meta:
        indexes = (models.Index(fields=["user", "-at"], name="search_by_user"),)

    def __str__(self) -> str:
        return "a search"


class KeptResult(models.Model):
    """With its own copy of the URL and the title, so that it outlives the page."""

    search = models.ForeignKey(Search, models.CASCADE, related_name="results")
    url = models.TextField()
    title = models.TextField(blank=True)
    position = models.IntegerField()
    saved = models.BooleanField(default=False)

    class Meta:
        ordering = ("position", "id")

    def __str__(self) -> str:
        return "a result"


class Watch(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="watches")
    query = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    known = models.JSONField(default=list, help_text="The ids of the URLs that have matched so far.")

    def __str__(self) -> str:
        return "a watch"


class Sighting(models.Model):
    watch = models.ForeignKey(Watch, models.CASCADE, related_name="sightings")
    url = models.TextField()
    title = models.TextField(blank=True)
    snippet = models.TextField(blank=True)
    found_at = models.DateTimeField()

    class Meta:
        ordering = ("-found_at", "-id")

    def __str__(self) -> str:
        return "a sighting"


class SetupLink(models.Model):
    """The one-time link that makes the first admin."""

    digest = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return "a set-up link"
