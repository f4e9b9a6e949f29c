from collections import defaultdict
from functools import partial
from typing import Any

from django.db import migrations
from django.db.models import F

from searchsite.corpus.db.bulk import batches
from searchsite.corpus.writing import content
from searchsite.text.documents.differences import Wording
from searchsite.text.documents.editions import Edition, address_key, arranged, keys_of, plain_ids

COLUMNS = ("url_id", "url__address", "url__title", "heading", "lang", "version", "sketch")
KEYS_AT_ONCE = 200


def _rows(apps: Any, schema_editor: Any, name: str) -> Any:
    return apps.get_model("corpus", name).objects.using(schema_editor.connection.alias)


def find_editions(apps: Any, schema_editor: Any) -> None:
    """By their addresses. What pages declare comes with their next visit."""
    rows = partial(_rows, apps, schema_editor)
    sharing: dict[int, dict[int, str]] = defaultdict(dict)
    for url_id, address in rows("Page").values_list("url_id", "url__address").iterator():
        if keys_of(address):
            sharing[address_key(address)][url_id] = address
    new_key, new_url = rows("EditionKey").model, rows("Url").model
    for keys in batches(sharing, KEYS_AT_ONCE):
        rows("EditionKey").bulk_create(new_key(key=key, url_id=pk) for key in keys for pk in sharing[key])
        ids = {each for key in keys for pk, address in sharing[key].items() for each in (pk, *plain_ids(address))}
        found = rows("Page").filter(url__among=ids, url__state__in=("indexed", "duplicate")).values_list(*COLUMNS)
        pages = {row[0]: Edition._make((*row[:-1], bytes(row[-1]))) for row in found}
        urls = [new_url(id=pk, family_id=own[0], version=own[1]) for pk, own in arranged(pages, {}).items() if any(own)]
        rows("Url").bulk_update(urls, ["family_id", "version"], batch_size=200)


def part_copies_that_differ(apps: Any, schema_editor: Any) -> None:
    rows = partial(_rows, apps, schema_editor)
    copies = rows("Url").filter(state="duplicate", page__canonical_id=None).exclude(page__kind="news")
    groups = defaultdict(list)
    for url_id, address, host_id, original in copies.values_list("id", "address", "host_id", "target_id").iterator():
        groups[original].append((len(address), address, url_id, host_id))

    def text_of(url_id: int) -> Wording:
        return Wording(content.decode("", rows("Page").values_list("content", flat=True).get(url=url_id)))

    has_parted = False
    for original in rows("Page").filter(url__among=groups).values_list("url_id", flat=True):
        originals = {original: text_of(original)}
        for *_, url_id, host_id in sorted(groups[original]):
            text, url = text_of(url_id), rows("Url").filter(id=url_id)
            same = next((pk for pk, other in originals.items() if not text.differs_in_a_fact(other)), None)
            if same is None:
                originals[url_id], has_parted = text, True
                url.update(state="indexed", target=None, reason="", reason_code="")
                rows("Host").filter(id=host_id).update(pages=F("pages") + 1)
            elif same != original:
                url.update(target=same)
    if has_parted:
        rows("Word").update(stale=True)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0018_editions")]

    operations = [migrations.RunPython(part_copies_that_differ), migrations.RunPython(find_editions)]
