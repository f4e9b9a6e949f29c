from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("corpus", "0014_drop_moved_columns")]

    operations = [
        migrations.CreateModel(
            "Takedown",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField(blank=True)),
                ("phrase", models.TextField(blank=True)),
                ("site", models.ForeignKey("corpus.site", models.CASCADE, null=True, related_name="takedowns")),
                ("reason", models.TextField()),
                ("made_by", models.TextField()),
                ("made_at", models.DateTimeField(default=timezone.now)),
            ],
        )
    ]
