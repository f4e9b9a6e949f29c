from typing import Any

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def fill_last_at(apps: Any, schema_editor: Any) -> None:
    apps.get_model("accounts", "Search").objects.using(schema_editor.connection.alias).update(last_at=models.F("at"))


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_reader_names"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="preferences",
            options={"verbose_name_plural": "preferences"},
        ),
        migrations.AlterModelOptions(
            name="search",
            options={"verbose_name_plural": "searches"},
        ),
        migrations.AlterModelOptions(
            name="watch",
            options={"verbose_name_plural": "watches"},
        ),
        migrations.RemoveIndex(
            model_name="search",
            name="search_by_user",
        ),
        migrations.AddField(
            model_name="search",
            name="last_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When it was last repeated, or else made."
            ),
        ),
        migrations.AddField(
            model_name="watch",
            name="checked_access",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="watch",
            name="withheld",
            field=models.JSONField(
                default=list, help_text="The ids that matched at first, but were hidden from the user."
            ),
        ),
        migrations.AddIndex(
            model_name="search",
            index=models.Index(fields=["user", "-last_at"], name="search_by_user"),
        ),
        migrations.RunPython(fill_last_at, migrations.RunPython.noop),
    ]
