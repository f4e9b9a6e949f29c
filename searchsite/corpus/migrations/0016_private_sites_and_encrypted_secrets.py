from collections import defaultdict
from typing import Any

from django.db import migrations, models
from django.db.models import Q

from searchsite.corpus.access.directory import Directory, scope_of
from searchsite.corpus.access.grants import SITE, of_placement
from searchsite.corpus.db.bulk import batches
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.models.sites import is_secret
from searchsite.process.encryption import encrypted
from searchsite.text.ids import stable_id
from searchsite.text.inputs.groups import join_groups, stored_groups

CREDENTIALS = ("auth", "header", "cookie", "login_as")


def upgrade(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("corpus", name).objects.using(schema_editor.connection.alias)

    sites, closed = list(rows("Site")), []
    for site in sites:
        site.visible_chosen = site.visible != "public"  # a stored "public" may be no more than the old default
        if "private" in map(str.lower, groups := stored_groups(site.visible)):
            site.visible = join_groups(groups)  # in quotes, where it is still a group's name
        elif not site.visible_chosen and any(getattr(site, name) for name in CREDENTIALS):
            site.visible = "private"
            closed.append(site)
        for name in (*CREDENTIALS, "proxy"):
            if is_secret(name, value := getattr(site, name)):
                setattr(site, name, encrypted(value))
        site.save()
    if closed:
        reassign_access(rows, Directory(sites), closed)
        # Each index is built anew, without their link text, and no search is answered before that.
        rows("Change").delete()
        rows("Change").create(url_id=0, stamp=new_stamp(), urgent=True)


def reassign_access(rows: Any, directory: Directory, closed: list[Any]) -> None:
    hosts = {stable_id(host) for site in closed for host in scope_of(site).hosts}
    held = rows("Holding").filter(site__in=closed).values("url")
    urls = rows("Url").filter(Q(host__among=hosts) | Q(id__in=held)).exclude(state="unknown", site=None)
    for batch in batches(list(urls.values_list("id", flat=True)), 900):
        holders, by_site = defaultdict(set), defaultdict(list)
        for url_id, site_id in rows("Holding").filter(url__in=batch).values_list("url", "site"):
            holders[url_id].add(site_id)
        rows("Grant").filter(url__in=batch, principal__startswith=SITE).delete()
        for url_id, address in rows("Url").filter(id__in=batch).values_list("id", "address"):
            placement = directory.place(address, holders[url_id])
            by_site[placement.site].append(url_id)
            for principal, required in of_placement(placement).items():
                rows("Grant").create(url_id=url_id, principal=principal, required=required)
        for site_id, url_ids in by_site.items():
            rows("Url").filter(id__in=url_ids).update(site=site_id)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0015_takedowns")]

    operations = [
        migrations.AddField("site", "visible_chosen", models.BooleanField(default=False, editable=False)),
        migrations.AlterField(
            "site",
            "visible",
            models.TextField(
                "visible to",
                default="public",
                help_text="public, users (anyone signed in), private (superusers), or groups separated by commas.",
            ),
        ),
        migrations.RunPython(upgrade),
    ]
