"""Pins, synonyms, the counts of what people search for, and the vectors.

The vectors are in the database, so that no rebuild and no second machine has to make them again.
"""

from django.db import models

from searchsite.corpus.models.installation import new_stamp


class Pin(models.Model):
    """A page that comes first for a query. Several for one query show in the order of their ids."""

    query = models.TextField(help_text="Its words. Case, accents and punctuation do not matter.")
    key = models.TextField(editable=False, db_index=True)  # see query/pins
    url = models.TextField("URL", help_text="It shows once it is indexed, to those who may see it.")

    def __str__(self) -> str:
        return f"“{self.query}” {self.url}"


class SynonymGroup(models.Model):
    terms = models.TextField(
        "words and phrases", unique=True, help_text="Separated by commas. A search for one finds the others too."
    )
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.terms

    @property
    def texts(self) -> list[str]:
        return self.terms.split(", ")


class Audience(models.TextChoices):
    PEOPLE = "people"
    PROGRAMS = "programs"
    ASSISTANTS = "assistants"


class QueryCount(models.Model):
    """One query on one day, by one audience. Nothing says who searched, or at what time."""

    id = models.BigIntegerField(primary_key=True)  # a hash of those three, so it tells no order
    day = models.DateField(db_index=True)
    query = models.TextField()
    audience = models.TextField(choices=Audience, default=Audience.PEOPLE)
    searches = models.IntegerField(default=0)
    found_nothing = models.IntegerField(default=0)
    withheld = models.IntegerField(default=0, help_text="Searches that found only pages which the visitor may not see.")
    shown = models.IntegerField(default=0, help_text="Searches with results, on a page that reports clicks.")
    clicked = models.IntegerField(default=0, help_text="Those of them in which a result was opened.")

    def __str__(self) -> str:
        return f"“{self.query}” on {self.day}"


class QueryVisitor(models.Model):
    """That one more visitor made a query."""

    id = models.BigIntegerField(primary_key=True)  # see query_counts.visitor_id
    day = models.DateField(db_index=True)  # the latest
    query = models.TextField()

    def __str__(self) -> str:
        return f"a visitor of “{self.query}”"


class Choice(models.Model):
    """The result that a visitor opened last for a query."""

    id = models.BigIntegerField(primary_key=True)  # see query_counts.visitor_id
    day = models.DateField(db_index=True)
    query = models.TextField(db_index=True)
    url_id = models.BigIntegerField()
    position = models.IntegerField(help_text="Where it stood in the results, from 1.")

    def __str__(self) -> str:
        return f"result {self.position} of “{self.query}”"


class EmbeddingModel(models.Model):
    """A sentence model that an operator has named. Embedders take turns at writing by locking this row."""

    id = models.BigIntegerField(primary_key=True)  # stable_id(name)
    name = models.TextField()
    problem = models.TextField(blank=True, help_text="Why the last try at embedding failed.")
    probe = models.BinaryField(default=b"", help_text="The vectors of some fixed sentences: see vectors/calibration.")
    generation = models.BigIntegerField(default=new_stamp, help_text="Changes when another model takes the name.")
    stamp = models.BigIntegerField(default=0, help_text="Changes with every write of vectors.")

    def __str__(self) -> str:
        return self.name


class Vector(models.Model):
    id = models.BigIntegerField(primary_key=True)  # a hash of the model's generation and the text
    values = models.BinaryField()  # one signed byte each

    def __str__(self) -> str:
        return f"{self.id:x}"


class EmbeddedPage(models.Model):
    """Which vectors a page has. A changed page gets a new row, so that a higher id finds it."""

    generation = models.BigIntegerField()
    url_id = models.BigIntegerField()
    stored_at = models.DateTimeField(help_text="Of the text that was embedded.")
    passages = models.BinaryField()  # see vectors/storage
    signs = models.BinaryField()  # a bit for each number of each vector

    class Meta:
        constraints = (models.UniqueConstraint(fields=["url_id", "generation"], name="one_row_a_page_and_model"),)

    def __str__(self) -> str:
        return f"vectors of {self.url_id}"
