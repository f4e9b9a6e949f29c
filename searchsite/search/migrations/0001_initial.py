from django.db import migrations, models

import searchsite.corpus.models.installation


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("problem", models.TextField(blank=True, help_text="Why the last try at embedding failed.")),
                (
                    "probe",
                    models.BinaryField(
                        default=b"", help_text="The vectors of some fixed sentences: see vectors/calibration."
                    ),
                ),
                (
                    "generation",
                    models.BigIntegerField(
                        default=searchsite.corpus.models.installation.new_stamp,
                        help_text="Changes when another model takes the name.",
                    ),
                ),
                ("stamp", models.BigIntegerField(default=0, help_text="Changes with every write of vectors.")),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("values", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="EmbeddedPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.BigIntegerField()),
                ("url_id", models.BigIntegerField()),
                ("stored_at", models.DateTimeField(help_text="Of the text that was embedded.")),
                ("passages", models.BinaryField()),
                ("signs", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("url_id", "generation"), name="one_row_a_page_and_model")
                ],
            },
        ),
    ]
