from typing import Any

from django.db import migrations
from django.utils import timezone


def make_files_due(apps: Any, schema_editor: Any) -> None:
    """Their stored text may have what their authors hid, and their next visit could be a month away."""
    alias, now = schema_editor.connection.alias, timezone.now()
    rows = apps.get_model("corpus", "SiteUrl").objects.using(alias)
    files = rows.filter(url__page__kind__in=("pdf", "document", "sheet", "slides"), due_at__gt=now)
    statuses = apps.get_model("corpus", "SiteStatus").objects.using(alias)
    statuses.filter(site__in=files.values("site"), due_at__gt=now).update(due_at=now)
    files.update(due_at=now)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0021_sources")]
    operations = [migrations.RunPython(make_files_due, migrations.RunPython.noop)]
