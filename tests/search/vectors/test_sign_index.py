import numpy as np
from django.utils import timezone

from searchsite.search.models import EmbeddedPage
from searchsite.search.vectors import sign_index


def test_the_nearest_pages_are_found_in_every_part_of_the_table(orbweave, monkeypatch):
    monkeypatch.setattr(sign_index, "VECTORS_AT_ONCE", 3)
    bits_by_page = {1: 90, 2: 5, 3: 70, 4: 1, 5: 128, 6: 30, 7: 0}
    for url_id, bits in bits_by_page.items():
        signs = np.packbits(np.arange(128) < bits).tobytes()
        EmbeddedPage.objects.create(generation=1, url_id=url_id, stored_at=timezone.now(), signs=signs)
    index = sign_index.SignIndex(1, 128)
    index.follow(1)

    assert index.nearest(bytes(16), 6) == [7, 4, 2, 6, 3, 1]
