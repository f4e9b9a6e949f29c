import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0011_backlog"),
    ]

    operations = [
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "principal",
                    models.TextField(help_text="user:NAME, group:NAME, or site:ID for those who may see that site."),
                ),
                ("required", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Holding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "left_out",
                    models.BooleanField(
                        default=False, help_text="The site's rules now leave it out; its removal waits."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingRemoval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("answer", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="SiteStatus",
            fields=[
                (
                    "site",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="status",
                        serialize=False,
                        to="corpus.site",
                    ),
                ),
                (
                    "changes_pending",
                    models.BooleanField(default=False, help_text="Its options changed since its last pass began."),
                ),
                ("problem", models.TextField(blank=True)),
                (
                    "needs_sign_in",
                    models.BooleanField(default=False, help_text="Its latest pass was turned away by a login wall."),
                ),
                (
                    "held_back",
                    models.IntegerField(
                        default=0, help_text="Pages whose removal waits for the operator to confirm it."
                    ),
                ),
                ("held_back_since", models.DateTimeField(blank=True, null=True)),
                ("outages", models.IntegerField(default=0, help_text="Passes in a row that found it down.")),
                ("last_success_at", models.DateTimeField(blank=True, null=True)),
                ("due_at", models.DateTimeField(blank=True, null=True, verbose_name="next visit")),
                ("pass_number", models.IntegerField(default=0)),
                ("pass_open", models.BooleanField(default=False)),
                ("pass_started_at", models.DateTimeField(blank=True, null=True)),
                (
                    "surveying",
                    models.BooleanField(
                        default=False, help_text="Pages wait until sitemap.xml and the probe are read."
                    ),
                ),
                ("fetched", models.IntegerField(default=0)),
                ("seed_read", models.BooleanField(default=False)),
                ("seed_moved", models.BooleanField(default=False)),
                (
                    "redirects_to",
                    models.TextField(blank=True, help_text="A page outside the scope that the seed has led to."),
                ),
                (
                    "error_page",
                    models.JSONField(blank=True, help_text="What it answers, with 200, for a wrong path.", null=True),
                ),
                (
                    "applied_rules",
                    models.BigIntegerField(default=0, help_text="A digest of the rules that its URLs were judged by."),
                ),
            ],
            options={
                "verbose_name_plural": "site statuses",
            },
        ),
        migrations.AddField(
            model_name="change",
            name="urgent",
            field=models.BooleanField(default=False, help_text="Searches must allow for it before their index has it."),
        ),
        migrations.AddField(
            model_name="site",
            name="also",
            field=models.TextField(
                blank=True, default="", help_text="Single pages beyond these rules, separated by spaces."
            ),
        ),
        migrations.AddField(
            model_name="url",
            name="link",
            field=models.TextField(blank=True, default="", help_text="Where people open it, if not at its address."),
        ),
        migrations.AddField(
            model_name="url",
            name="site",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                help_text="The site that it belongs to, which gives it its readers, its source and its boost.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="documents",
                to="corpus.site",
            ),
        ),
        migrations.AlterField(
            model_name="site",
            name="landing",
            field=models.TextField(blank=True, help_text="Where the seed leads, if the scope has followed it."),
        ),
        migrations.AlterField(
            model_name="siteurl",
            name="refusal",
            field=models.CharField(
                blank=True,
                choices=[
                    ("scope", "outside the site's scope"),
                    ("exclude", "excluded by a pattern"),
                    ("include", "matches no include pattern"),
                    ("depth", "beyond the depth limit"),
                    ("length", "the URL is too long (over 2,048 characters)"),
                    ("repetition", "a crawler trap: the URL repeats itself"),
                    ("trap", "a crawler trap: endless pages with nothing new"),
                    ("owner", "its owner supplies this site, and left this page out"),
                    ("restricted", "in the scope of a restricted site, which alone may fetch it"),
                    ("nofollow", "every link to it is marked nofollow"),
                    ("image", "an image: checked, not indexed"),
                    ("other image", "an image on another host"),
                ],
                help_text="Empty if the rules admit it.",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="siteurl",
            name="url",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="site_urls", to="corpus.url"
            ),
        ),
        migrations.AlterField(
            model_name="url",
            name="reason_code",
            field=models.CharField(blank=True, default="", help_text="See reasons.py.", max_length=24),
        ),
        migrations.AlterField(
            model_name="url",
            name="state",
            field=models.CharField(
                choices=[
                    ("indexed", "Indexed"),
                    ("queued", "Queued"),
                    ("duplicate", "Duplicate"),
                    ("redirect", "Redirect"),
                    ("gone", "Gone"),
                    ("failed", "Failed"),
                    ("blocked", "Blocked"),
                    ("skipped", "Skipped"),
                    ("unknown", "Unknown"),
                    ("hidden", "Hidden"),
                ],
                default="unknown",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(condition=models.Q(("urgent", True)), fields=["id"], name="change_urgent"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(condition=models.Q(("site__isnull", False)), fields=["site", "state"], name="url_site"),
        ),
        migrations.AddField(
            model_name="grant",
            name="url",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name="grants", to="corpus.url"
            ),
        ),
        migrations.AddField(
            model_name="holding",
            name="site",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="holdings", to="corpus.site"
            ),
        ),
        migrations.AddField(
            model_name="holding",
            name="url",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="holdings", to="corpus.url"
            ),
        ),
        migrations.AddField(
            model_name="pendingremoval",
            name="site",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pending_removals",
                to="corpus.site",
            ),
        ),
        migrations.AddField(
            model_name="pendingremoval",
            name="url",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="pending_removals", to="corpus.url"
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(fields=("url", "principal"), name="one_grant_a_principal"),
        ),
        migrations.AddConstraint(
            model_name="holding",
            constraint=models.UniqueConstraint(fields=("site", "url"), name="one_holding_a_site_and_url"),
        ),
        migrations.AddConstraint(
            model_name="pendingremoval",
            constraint=models.UniqueConstraint(fields=("site", "url"), name="one_removal_a_site_and_url"),
        ),
    ]
