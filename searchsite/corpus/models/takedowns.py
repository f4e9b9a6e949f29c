from django.db import models
from django.utils import timezone

from searchsite.corpus.models.sites import Site


class Takedown(models.Model):
    """Keeps pages hidden whatever their sources say: those at a URL, or those that have a phrase."""

    url = models.TextField(blank=True)  # canonical; one that ends in * stands for all that start so
    phrase = models.TextField(blank=True)
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="takedowns")  # if its token asked
    reason = models.TextField()
    made_by = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.url or f"“{self.phrase}”"
