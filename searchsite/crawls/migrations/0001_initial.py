import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="MissedWord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("word", models.CharField(max_length=200, unique=True)),
                ("times", models.IntegerField(default=1)),
                ("last_missed", models.DateField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("pages", models.IntegerField()),
                ("hosts", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("heartbeat_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="CrawlRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("spider", models.CharField(max_length=20)),
                ("word", models.CharField(blank=True, db_index=True, max_length=200)),
                (
                    "full",
                    models.BooleanField(
                        default=True, help_text="Asks for every page, not only for those that are due."
                    ),
                ),
                ("worker", models.CharField(blank=True, help_text="Empty for a run that was typed.", max_length=100)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("machine", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heartbeat_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("fetched", models.IntegerField(default=0)),
                ("hosts", models.IntegerField(default=0)),
                ("found", models.IntegerField(default=0, help_text="Pages with the word.")),
                ("rate", models.FloatField(default=0, verbose_name="pages a second")),
                ("outcome", models.TextField(blank=True)),
                (
                    "joins",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="joiners",
                        to="crawls.crawlrun",
                    ),
                ),
                ("sites", models.ManyToManyField(blank=True, related_name="runs", to="corpus.site")),
            ],
            options={
                "verbose_name": "run",
            },
        ),
        migrations.CreateModel(
            name="PushToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(blank=True, help_text="Who has it.", max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("revoked", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("used_at", models.DateTimeField(editable=False, null=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="corpus.site"
                    ),
                ),
            ],
        ),
    ]
