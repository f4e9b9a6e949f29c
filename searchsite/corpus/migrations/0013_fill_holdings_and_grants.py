import json
from collections import defaultdict
from typing import Any

from django.db import migrations

from searchsite.corpus.access.directory import Directory
from searchsite.corpus.access.grants import of_placement
from searchsite.corpus.db.bulk import batches


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("corpus", name).objects.using(schema_editor.connection.alias)

    schema_editor.execute(
        "INSERT INTO corpus_holding (site_id, url_id, left_out) SELECT site_id, url_id, false FROM corpus_siteurl "
        "WHERE refusal = '' AND url_id IN (SELECT id FROM corpus_url WHERE state <> 'unknown')"
    )
    schema_editor.execute(
        "INSERT INTO corpus_pendingremoval (site_id, url_id, answer) "
        "SELECT site_id, url_id, loss FROM corpus_siteurl WHERE refusal = '' AND loss IS NOT NULL"
    )
    names = {field.name for field in rows("SiteStatus").model._meta.fields} - {"site", "redirects_to"}
    for site in (sites := list(rows("Site"))):
        rows("SiteStatus").create(site=site, **{name: getattr(site, name) for name in names})
        if site.logged_claim and not site.applied_rules:  # the seed's latest redirect had not moved the scope yet
            site.landing = json.loads(site.logged_claim)[1]
            site.save(update_fields=["landing"])

    directory = Directory(sites)
    for batch in batches(list(rows("Url").exclude(state="unknown").values_list("id", flat=True)), 900):
        holders, by_site = defaultdict(set), defaultdict(list)
        for url_id, site_id in rows("Holding").filter(url__in=batch).values_list("url", "site"):
            holders[url_id].add(site_id)
        for url_id, address in rows("Url").filter(id__in=batch).values_list("id", "address"):
            placement = directory.place(address, holders[url_id])
            by_site[placement.site].append(url_id)
            for principal, required in of_placement(placement).items():
                rows("Grant").create(url_id=url_id, principal=principal, required=required)
        for site_id, url_ids in by_site.items():
            rows("Url").filter(id__in=url_ids).update(site=site_id)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0012_holdings_and_grants")]

    operations = [migrations.RunPython(fill)]
