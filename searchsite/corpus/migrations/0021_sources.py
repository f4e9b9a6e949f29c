from django.db import migrations, models

KINDS = [
    ("general", "General"),
    ("news", "News"),
    ("owner", "Supplied by its owner"),
    ("lookup", "Unlisted: holds what an on-demand crawl found"),
    ("source", "A source that lists its documents"),
    ("push", "A source whose documents are pushed"),
]
PERMISSIONS = [("site", "All who may see the site"), ("source", "Of those, whom the source lets read it")]
TEXTS = {
    "link": (None, "The address under which people open its files."),
    "branch": (None, "Empty for the repository's default."),
    "endpoint": ("S3 server", "Empty for Amazon's."),
    "ssh_key": ("SSH key", "A private key with no passphrase."),
}


class Migration(migrations.Migration):
    dependencies = [("corpus", "0020_noindex_option")]

    operations = [
        *(
            migrations.AddField("site", name, models.TextField(label, blank=True, default="", help_text=about))
            for name, (label, about) in TEXTS.items()
        ),
        migrations.AddField(
            "site",
            "permissions",
            models.CharField("a document's readers", max_length=10, choices=PERMISSIONS, default="site"),
        ),
        migrations.AlterField("site", "kind", models.CharField(max_length=10, choices=KINDS, default="general")),
        migrations.AddField("sitestatus", "listed_by", models.BigIntegerField(blank=True, null=True)),
        migrations.AddField("url", "link_id", models.BigIntegerField(editable=False, null=True)),
        migrations.AddIndex(
            "url", models.Index(fields=["link_id"], name="url_link", condition=models.Q(link_id__isnull=False))
        ),
        migrations.CreateModel(
            "AccessList",
            [
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("site", models.ForeignKey("corpus.site", models.CASCADE, related_name="access_lists")),
                ("checks", models.JSONField()),
                ("stamp", models.BigIntegerField(db_index=True)),
            ],
        ),
    ]
