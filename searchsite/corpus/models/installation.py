import secrets

from django.db import models


def new_stamp() -> int:
    """Random, so that a restored or a foreign database never repeats one."""
    return secrets.randbits(62)


class Installation(models.Model):
    """It has one row. The lock on its table is the corpus's write lock: see corpus/db/locking."""

    class Mode(models.TextChoices):
        ALL = "all", "Count every word but stop words"
        LISTED = "listed", "Count the listed words only"

    dictionary_mode = models.CharField(max_length=10, choices=Mode, default=Mode.ALL)
    # Writers keep copies of the dictionary and of the word lists' lowest ranks, valid while these stand.
    dictionary_stamp = models.BigIntegerField(default=new_stamp, editable=False)
    ranks_stamp = models.BigIntegerField(default=new_stamp, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "dictionary mode"
        constraints = (models.CheckConstraint(condition=models.Q(id=1), name="one_installation"),)

    def __str__(self) -> str:
        return self.get_dictionary_mode_display()


class Change(models.Model):
    """A URL whose entry in the index is out of date. One writer at a time adds rows, so ids rise by commit."""

    url_id = models.BigIntegerField()
    stamp = models.BigIntegerField()
    urgent = models.BooleanField(default=False)  # searches must allow for it before their index has it

    class Meta:
        indexes = (models.Index(fields=["id"], name="change_urgent", condition=models.Q(urgent=True)),)

    def __str__(self) -> str:
        return f"change {self.pk}"


class Backlog(models.Model):
    """See corpus/writing/backlog."""

    lane = models.SmallIntegerField()
    work = models.TextField(help_text="JSON, in the lane's own form.")

    class Meta:
        indexes = (models.Index(fields=["lane", "id"], name="backlog_lane"),)

    def __str__(self) -> str:
        return f"work in lane {self.lane}"
