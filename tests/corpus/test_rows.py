import random

import pytest
from django.db import DataError, transaction

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Host, Word

AWKWARD_TEXTS = ["", "NULL", "{a,b}", 'it\'s "so"', "back\\slash", "%s", "two\nlines", "图书馆 🦦"]


def test_ids_keep_their_order_and_all_their_bits(on_each_database):
    given = [2**63 - 1, 1, 0, -(2**63)]
    bulk.insert(Word, ("id", "text"), [(pk, str(pk)) for pk in given])
    assert list(bulk.ids(Word.objects.order_by("-id").values_list("id", flat=True))) == given


def test_inserted_rows_come_back_as_they_were(on_each_database):
    chance = random.Random(1)
    floats = [0.0, 1e-300, 1e22, *(chance.uniform(-9, 9) for _ in range(500))]  # for several statements
    given = [(2**63 - 1 - n, AWKWARD_TEXTS[n % len(AWKWARD_TEXTS)], -n, value) for n, value in enumerate(floats)]
    names = ("id", "name", "pages", "paused_until")
    bulk.insert(Host, names, given)
    assert list(Host.objects.order_by("-id").values_list(*names)) == given


def test_rows_that_are_there_already_stay_as_they_are(on_each_database):
    bulk.insert(Word, ("id", "text", "listed"), [(1, "otter", True)])
    bulk.insert_missing(Word, ("id", "text"), [(1, "other"), (2, "heron")])
    assert set(Word.objects.values_list("text", "listed")) == {("otter", True), ("heron", False)}


def test_postgresql_refuses_a_text_that_is_too_long_and_does_not_cut_it(new_installation):
    new_installation("postgresql")
    with pytest.raises(DataError), transaction.atomic():
        bulk.insert(Word, ("id", "text"), [(1, "x" * 201)])
