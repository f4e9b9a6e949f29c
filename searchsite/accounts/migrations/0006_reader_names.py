import re
from typing import Any

from django.db import migrations, models

from searchsite.config import config


def mark_chosen_names(apps: Any, schema_editor: Any) -> None:
    """Nothing says who has signed up by themselves, so with open sign-up every plain account may have."""
    alias, names = schema_editor.connection.alias, apps.get_model("accounts", "ReaderName").objects
    users = apps.get_model("auth", "User").objects.using(alias)
    for pk, name, is_staff, issuer, subject in users.values_list(
        "id", "username", "is_staff", "identity__issuer", "identity__subject"
    ):
        is_doubtful = re.search(r"-\d+$", name) if issuer else config().signup and not is_staff
        if subject != name if issuer == "proxy" else is_doubtful:
            names.using(alias).create(user_id=pk, name=subject if issuer == "proxy" else "")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0005_history_cleared_at")]

    operations = [
        migrations.CreateModel(
            "ReaderName",
            [
                (
                    "user",
                    models.OneToOneField(
                        "auth.user", models.CASCADE, primary_key=True, serialize=False, related_name="reader_name"
                    ),
                ),
                (
                    "name",
                    models.CharField(max_length=255, blank=True, help_text="The NAME in user:NAME. Empty for none."),
                ),
            ],
        ),
        migrations.RunPython(mark_chosen_names, migrations.RunPython.noop),
    ]
