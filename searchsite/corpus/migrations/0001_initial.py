import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import searchsite.corpus.models.installation


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seed", models.CharField(max_length=2048, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("general", "General"),
                            ("news", "News"),
                            ("owner", "Supplied by its owner"),
                            ("lookup", "Unlisted: holds what an on-demand crawl found"),
                        ],
                        default="general",
                        max_length=10,
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("path", "path"), ("host", "host"), ("domain", "domain"), ("web", "web")],
                        default="path",
                        max_length=10,
                    ),
                ),
                (
                    "depth",
                    models.PositiveIntegerField(default=20, help_text="Links from the seed; 0 is the seed alone."),
                ),
                (
                    "pages",
                    models.PositiveIntegerField(
                        default=100000,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most pages a pass",
                    ),
                ),
                ("include", models.TextField(blank=True, help_text="URL globs, separated by commas.")),
                ("exclude", models.TextField(blank=True, help_text="URL globs, separated by commas.")),
                (
                    "delay",
                    models.FloatField(
                        blank=True,
                        help_text="Seconds between requests. Empty adapts to the host.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(256),
                        ],
                    ),
                ),
                (
                    "topic",
                    models.CharField(
                        blank=True, help_text="For news: links with these words come first.", max_length=200
                    ),
                ),
                ("check_external", models.BooleanField(default=False, verbose_name="check links that leave the site")),
                ("blocked", models.BooleanField(default=False, help_text="Removes its pages, and no crawl visits it.")),
                (
                    "paused",
                    models.BooleanField(default=False, help_text="Keeps its pages, and no pass starts by itself."),
                ),
                ("auth", models.TextField(blank=True, help_text="user:password", verbose_name="basic auth")),
                ("header", models.TextField(blank=True, help_text="Name: value")),
                ("cookie", models.TextField(blank=True, help_text="name=value; other=value")),
                ("ca", models.TextField(blank=True, help_text="Its certificate, in PEM.", verbose_name="private CA")),
                ("proxy", models.TextField(blank=True, help_text="http://proxy.example.org:3128")),
                ("is_sample", models.BooleanField(default=False, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("landing", models.TextField(blank=True, help_text="Where the seed redirects to.")),
                (
                    "error_page",
                    models.JSONField(blank=True, help_text="What it answers, with 200, for a wrong path.", null=True),
                ),
                (
                    "applied_rules",
                    models.BigIntegerField(default=0, help_text="A digest of the rules that its URLs were judged by."),
                ),
                ("problem", models.TextField(blank=True)),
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
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url_id", models.BigIntegerField()),
                ("stamp", models.BigIntegerField()),
            ],
            options={
                "indexes": [models.Index(condition=models.Q(("url_id", 0)), fields=["id"], name="change_barriers")],
            },
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=300)),
                ("pages", models.IntegerField(default=0)),
                ("links_in", models.IntegerField(default=0, verbose_name="links from other hosts")),
                ("links_out", models.IntegerField(default=0, verbose_name="links to other hosts")),
                ("hosts_in", models.IntegerField(default=0, verbose_name="hosts that link here")),
                ("hosts_out", models.IntegerField(default=0, verbose_name="hosts linked to")),
                (
                    "turns",
                    models.IntegerField(
                        default=0, help_text="URLs queued by crawls of scope web, where hosts take turns."
                    ),
                ),
                ("next_request_at", models.FloatField(default=0, help_text="Unix time: the pace that crawls share.")),
                (
                    "paused_until",
                    models.FloatField(db_index=True, default=0, help_text="Unix time: the host sent Retry-After."),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["-hosts_in"], name="host_most_linked")],
            },
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "dictionary_mode",
                    models.CharField(
                        choices=[("all", "Count every word but stop words"), ("listed", "Count the listed words only")],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "dictionary_stamp",
                    models.BigIntegerField(default=searchsite.corpus.models.installation.new_stamp, editable=False),
                ),
                (
                    "ranks_stamp",
                    models.BigIntegerField(default=searchsite.corpus.models.installation.new_stamp, editable=False),
                ),
            ],
            options={
                "verbose_name": "dictionary mode",
                "verbose_name_plural": "dictionary mode",
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_installation")],
            },
        ),
        migrations.CreateModel(
            name="Url",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("address", models.TextField()),
                (
                    "state",
                    models.CharField(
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
                        ],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True, default="")),
                ("status", models.SmallIntegerField(blank=True, null=True)),
                ("title", models.TextField(blank=True, default="")),
                ("children", models.IntegerField(default=0)),
                ("fetched_at", models.DateTimeField(blank=True, null=True)),
                ("failures", models.IntegerField(default=0, help_text="Attempts in a row that gave no usable answer.")),
                ("etag", models.TextField(blank=True, default="")),
                ("last_modified", models.TextField(blank=True, default="")),
                (
                    "extractor",
                    models.CharField(blank=True, default="", help_text="Its version, and the reading.", max_length=20),
                ),
                ("body_digest", models.BigIntegerField(default=0)),
                ("digest", models.BigIntegerField(default=0, help_text="Of what was extracted.")),
                (
                    "barren",
                    models.BooleanField(
                        default=False, help_text="It says nothing that its like did not: see text/traps."
                    ),
                ),
                (
                    "links_pending",
                    models.BooleanField(default=False, help_text="Its targets lack its link text in the index."),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="corpus.host",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="Where it redirects to, or the page that it is a copy of.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="aliases",
                        to="corpus.url",
                    ),
                ),
            ],
            options={
                "verbose_name": "page",
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("link", "Link"),
                            ("nofollow", "Nofollow"),
                            ("redirect", "Redirect"),
                            ("related", "Frame or canonical URL"),
                            ("feed", "Feed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("mentions", models.TextField(blank=True, help_text="JSON: the fragment, text and block of each.")),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="links",
                        to="corpus.url",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="inbound",
                        to="corpus.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField(db_index=True)),
                (
                    "url",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="corpus.url"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SiteUrl",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("host_id", models.BigIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("page", "Page"),
                            ("listing", "Sitemap or feed"),
                            ("probe", "A path that cannot exist"),
                            ("check", "Link check"),
                        ],
                        default="page",
                        max_length=10,
                    ),
                ),
                (
                    "via",
                    models.CharField(
                        choices=[("seed", "Seed"), ("link", "Link"), ("listing", "Listing")],
                        default="link",
                        max_length=10,
                    ),
                ),
                ("depth", models.IntegerField()),
                ("parent_id", models.BigIntegerField(null=True)),
                ("redirects", models.SmallIntegerField(default=0, help_text="How many in a row led here.")),
                (
                    "refusal",
                    models.CharField(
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
                        ],
                        help_text="Empty if the site holds it.",
                        max_length=12,
                    ),
                ),
                ("trap", models.BigIntegerField(help_text="The family that it is a suspect of.", null=True)),
                ("on_demand", models.BooleanField(default=False, help_text="Only an on-demand crawl has fetched it.")),
                ("listed_at", models.DateTimeField(help_text="Its publication time, as a feed gives it.", null=True)),
                ("queued", models.BooleanField(default=False)),
                ("priority", models.IntegerField(default=0, help_text="Lowest first.")),
                ("lease", models.BigIntegerField(help_text="The run that is fetching it.", null=True)),
                ("pass_number", models.IntegerField(help_text="The last pass that visited it.", null=True)),
                (
                    "looped",
                    models.BooleanField(default=False, help_text="It led in a circle, and is being tried once more."),
                ),
                (
                    "followed",
                    models.BigIntegerField(default=0, help_text="The page's digest when its links were last followed."),
                ),
                (
                    "loss",
                    models.JSONField(
                        help_text="An answer that removes the page, unless the whole site is down.", null=True
                    ),
                ),
                ("orphaned", models.BooleanField(default=False, help_text="Its parent no longer links to it.")),
                ("interval", models.FloatField(default=0, help_text="Seconds between visits.")),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="urls",
                        to="corpus.site",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="holders", to="corpus.url"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Word",
            fields=[
                ("id", models.BigIntegerField(editable=False, primary_key=True, serialize=False)),
                ("text", models.CharField(db_index=True, max_length=200, verbose_name="word or phrase")),
                (
                    "listed",
                    models.BooleanField(
                        default=False, help_text="Entered, or found on demand: counted in either mode."
                    ),
                ),
                (
                    "stale",
                    models.BooleanField(default=False, help_text="Its list may lack a page, and waits for a refill."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("stale", True)), fields=["id"], name="word_stale"),
                    models.Index(condition=models.Q(("listed", True)), fields=["text"], name="word_listed"),
                ],
            },
        ),
        migrations.CreateModel(
            name="WordUrl",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("matches", models.IntegerField()),
                ("frequency", models.FloatField(verbose_name="term frequency")),
                ("rank", models.FloatField()),
                (
                    "url",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="ranks", to="corpus.url"
                    ),
                ),
                (
                    "word",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ranks",
                        to="corpus.word",
                    ),
                ),
            ],
            options={
                "verbose_name": "rank",
            },
        ),
        migrations.CreateModel(
            name="HostLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("links", models.IntegerField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="corpus.host",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="corpus.host"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("source", "target"), name="one_row_a_host_pair")],
            },
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "url",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="page",
                        serialize=False,
                        to="corpus.url",
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("lang", models.CharField(max_length=3)),
                ("author", models.TextField(blank=True)),
                ("published", models.DateTimeField(null=True)),
                ("first_stored_at", models.DateTimeField()),
                ("stored_at", models.DateTimeField()),
                ("length", models.IntegerField(help_text="Words in the title and the visible text.")),
                ("canonical_id", models.BigIntegerField(null=True)),
                ("heading", models.TextField(blank=True)),
                ("sketch", models.BinaryField()),
                ("content", models.BinaryField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("canonical_id__isnull", False)),
                        fields=["canonical_id"],
                        name="page_canonical",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(fields=["state", "id"], name="url_state"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(condition=models.Q(("target__isnull", False)), fields=["target"], name="url_aliases"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(condition=models.Q(("links_pending", True)), fields=["id"], name="url_links_pending"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["source"], name="link_source"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(fields=("target", "source"), name="one_row_a_link"),
        ),
        migrations.AddIndex(
            model_name="siteurl",
            index=models.Index(
                condition=models.Q(("queued", True)), fields=["site", "priority", "id"], name="frontier"
            ),
        ),
        migrations.AddIndex(
            model_name="siteurl",
            index=models.Index(condition=models.Q(("lease__isnull", False)), fields=["lease"], name="leased"),
        ),
        migrations.AddIndex(
            model_name="siteurl",
            index=models.Index(condition=models.Q(("trap__isnull", False)), fields=["trap", "site"], name="suspects"),
        ),
        migrations.AddConstraint(
            model_name="siteurl",
            constraint=models.UniqueConstraint(fields=("site", "url"), name="one_row_a_site_and_url"),
        ),
        migrations.AddConstraint(
            model_name="wordurl",
            constraint=models.UniqueConstraint(fields=("word", "url"), name="one_rank_a_word_and_page"),
        ),
    ]
