from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from searchsite.corpus.models import Installation


@contextmanager
def writing() -> Iterator[Installation]:
    """A transaction that is the corpus's only writer.

    SQLite has one writer anyway. Taking turns on PostgreSQL too gives the same results on both, rules out
    deadlocks, and makes the change log's ids rise in commit order. Readers never wait.
    """
    with transaction.atomic():
        yield Installation.objects.select_for_update().get_or_create(pk=1)[0]
