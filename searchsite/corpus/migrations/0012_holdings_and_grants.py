from typing import Any

from django.db import migrations, models
from django.db.models import CASCADE, DO_NOTHING, Q

from searchsite.corpus.states import State
from searchsite.text.urls.scope import REFUSALS

STATUS = {
    "site": models.OneToOneField("corpus.site", CASCADE, primary_key=True, related_name="status", serialize=False),
    "changes_pending": models.BooleanField(default=False),
    "problem": models.TextField(blank=True),
    "needs_sign_in": models.BooleanField(default=False),
    "held_back": models.IntegerField(default=0),
    "held_back_since": models.DateTimeField(blank=True, null=True),
    "outages": models.IntegerField(default=0),
    "last_success_at": models.DateTimeField(blank=True, null=True),
    "due_at": models.DateTimeField("next visit", blank=True, null=True),
    "pass_number": models.IntegerField(default=0),
    "pass_open": models.BooleanField(default=False),
    "pass_started_at": models.DateTimeField(blank=True, null=True),
    "surveying": models.BooleanField(default=False),
    "fetched": models.IntegerField(default=0),
    "seed_read": models.BooleanField(default=False),
    "seed_moved": models.BooleanField(default=False),
    "redirects_to": models.TextField(blank=True),
    "error_page": models.JSONField(blank=True, null=True),
    "applied_rules": models.BigIntegerField(default=0),
}
ALSO = "Single pages beyond these rules, separated by spaces."
LANDING = "Where the seed leads, if the scope has followed it."


def table(name: str, constraint: str, unique: tuple[str, str], **fields: Any) -> migrations.CreateModel:
    key = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    constraints = [models.UniqueConstraint(fields=unique, name=constraint)]
    return migrations.CreateModel(name, [("id", key), *fields.items()], {"constraints": constraints})


def of_a_site_and_url(name: str, constraint: str, related_name: str, **fields: Any) -> migrations.CreateModel:
    site: Any = models.ForeignKey("corpus.site", CASCADE, related_name=related_name, db_index=False)
    url: Any = models.ForeignKey("corpus.url", DO_NOTHING, related_name=related_name)
    return table(name, constraint, ("site", "url"), site=site, url=url, **fields)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0011_backlog")]

    operations = [
        migrations.CreateModel("SiteStatus", list(STATUS.items()), {"verbose_name_plural": "site statuses"}),
        of_a_site_and_url(
            "Holding", "one_holding_a_site_and_url", "holdings", left_out=models.BooleanField(default=False)
        ),
        of_a_site_and_url(
            "PendingRemoval", "one_removal_a_site_and_url", "pending_removals", answer=models.JSONField()
        ),
        table(
            "Grant",
            "one_grant_a_principal",
            ("url", "principal"),
            url=models.ForeignKey("corpus.url", DO_NOTHING, related_name="grants", db_index=False),
            principal=models.TextField(),
            required=models.BooleanField(default=False),
        ),
        migrations.AddField("change", "urgent", models.BooleanField(default=False)),
        migrations.AddIndex("change", models.Index(fields=["id"], name="change_urgent", condition=Q(urgent=True))),
        migrations.AddField("site", "also", models.TextField(blank=True, default="", help_text=ALSO)),
        migrations.AlterField("site", "landing", models.TextField(blank=True, help_text=LANDING)),
        migrations.AlterField("siteurl", "refusal", models.CharField(blank=True, choices=REFUSALS, max_length=12)),
        migrations.AlterField("siteurl", "url", models.ForeignKey("corpus.url", DO_NOTHING, related_name="site_urls")),
        migrations.AlterField("url", "reason_code", models.CharField(blank=True, default="", max_length=24)),
        migrations.AlterField("url", "state", models.CharField(choices=State, default="unknown", max_length=10)),
        migrations.AddField("url", "link", models.TextField(blank=True, default="")),
        migrations.AddField(
            "url",
            "site",
            models.ForeignKey("corpus.site", DO_NOTHING, "documents", blank=True, null=True, db_index=False),
        ),
        migrations.AddIndex(
            "url", models.Index(fields=["site", "state"], name="url_site", condition=Q(site__isnull=False))
        ),
    ]
