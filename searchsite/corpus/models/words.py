from django.db import models
from django.db.models import DO_NOTHING, Q

from searchsite.corpus.models.pages import Url


class Word(models.Model):
    id = models.BigIntegerField(primary_key=True, editable=False)  # stable_id(key_of(text))
    text = models.CharField("word or phrase", max_length=200, db_index=True)
    listed = models.BooleanField(default=False, help_text="Entered, or found on demand: counted in either mode.")
    stale = models.BooleanField(default=False, help_text="Its list may lack a page, and waits for a refill.")

    class Meta:
        indexes = (
            models.Index(fields=["id"], name="word_stale", condition=Q(stale=True)),
            models.Index(fields=["text"], name="word_listed", condition=Q(listed=True)),
        )

    def __str__(self) -> str:
        return self.text


class WordUrl(models.Model):
    """One of a word's best pages."""

    # On PostgreSQL, checking these two keys costs more than writing the row. The write path keeps them whole.
    word = models.ForeignKey(Word, models.CASCADE, related_name="ranks", db_index=False, db_constraint=False)
    url = models.ForeignKey(Url, DO_NOTHING, related_name="ranks", db_constraint=False)
    matches = models.IntegerField()
    frequency = models.FloatField("term frequency")
    rank = models.FloatField()

    class Meta:
        verbose_name = "rank"
        constraints = (models.UniqueConstraint(fields=["word", "url"], name="one_rank_a_word_and_page"),)

    def __str__(self) -> str:
        return f"{self.word} on {self.url}"
