from typing import Any

from django.db import DEFAULT_DB_ALIAS, migrations


def erase(apps: Any, schema_editor: Any) -> None:
    """Old versions of rows stay in a database's files, those of long removed sites too, until it is rewritten."""
    connection = schema_editor.connection
    if connection.alias != DEFAULT_DB_ALIAS:  # a backup's copy, from which only the rows are taken
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            cursor.execute("VACUUM (FULL, ANALYZE) corpus_site")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("corpus", "0016_private_sites_and_encrypted_secrets")]

    operations = [migrations.RunPython(erase)]
