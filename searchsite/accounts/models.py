import secrets

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def lock_user(user: User) -> bool:
    """Makes the user's other requests wait for this transaction, so that two tabs do not both add a row.

    False if the account is gone. The name is compared too: after a restore, the id may be someone else's.
    """
    return User.objects.select_for_update().filter(id=user.id, username=user.username).exists()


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
    # A search from before this time that still waits for the database is dropped.
    history_cleared_at = models.DateTimeField(null=True, editable=False)
    feed_secret = models.CharField(max_length=40, unique=True, default=new_secret, editable=False)

    class Meta:
        verbose_name_plural = "preferences"

    def __str__(self) -> str:
        return "preferences"


class Search(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="searches", db_index=False)
    query = models.TextField()
    at = models.DateTimeField()  # to the second, as it is exported
    last_at = models.DateTimeField(default=timezone.now, help_text="When it was last repeated, or else made.")
    recorded = models.BooleanField(default=True, help_text="If not, it is kept only for its saved results.")

    class Meta:
        verbose_name_plural = "searches"
        indexes = (models.Index(fields=["user", "-last_at"], name="search_by_user"),)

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
        # Every results page asks which are saved, and must not go through the user's whole history for that.
        indexes = (models.Index(fields=["saved"], name="saved_results", condition=models.Q(saved=True)),)

    def __str__(self) -> str:
        return "a result"


class Watch(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="watches")
    query = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    known = models.JSONField(default=list, help_text="The ids of the URLs that have matched so far.")
    known_texts = models.JSONField(default=dict, help_text="By URL id, a digest of the text, to know a moved page by.")
    withheld = models.JSONField(default=list, help_text="The ids that matched at first, but were hidden from the user.")
    # The position in the change log up to which it has been checked, and a digest of what the user could see then.
    checked_change = models.BigIntegerField(default=0)
    checked_stamp = models.BigIntegerField(default=0)
    checked_access = models.BigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return "a watch"


class Sighting(models.Model):
    """A page that a watch found."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="sightings")
    url = models.TextField()
    title = models.TextField(blank=True)
    snippet = models.TextField(blank=True)
    found_at = models.DateTimeField()
    is_new = models.BooleanField(default=False, help_text="The user has not opened their watches since.")

    class Meta:
        ordering = ("-found_at", "-id")

    def __str__(self) -> str:
        return "a sighting"


class SetupLink(models.Model):
    """The one-time link that makes the first admin."""

    digest = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return "a set-up link"


class ReadingToken(models.Model):
    """Lets a program search and read as this user. To revoke one is to delete it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="reading_tokens")
    label = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    used_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return "a reading token"


class Identity(models.Model):
    """Ties an account to a person whom an OpenID Connect provider or the trusted proxy has signed in."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=500, help_text="The provider's issuer URL, or “proxy”.")
    subject = models.CharField(max_length=255, help_text="The provider's sub claim, or the proxy's user header.")
    domain = models.CharField(max_length=255, blank=True, help_text="The verified mail domain at the last sign-in.")

    class Meta:
        verbose_name_plural = "identities"
        constraints = (models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_for_an_identity"),)

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class ReaderName(models.Model):
    """What sources call a user, where that is not their username. A name that someone chose for themselves must not
    make them the reader of that name."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="reader_name")
    name = models.CharField(max_length=255, blank=True, help_text="The NAME in user:NAME. Empty for none.")

    def __str__(self) -> str:
        return self.name
