"""The database renews a site's stamp, so that running processes notice a change by raw SQL too, such as to `visible`.

SQLite drops the trigger whenever a migration rebuilds the table. That migration must call `add_trigger` again.
"""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        "CREATE TRIGGER renew_site_stamp AFTER UPDATE ON corpus_site BEGIN"
        " UPDATE corpus_site SET stamp = random() & 0xFFFFFFFFFF WHERE id = NEW.id; END"
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION renew_site_stamp() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN NEW.stamp = random() * 2 ^ 40; RETURN NEW; END'",
        "CREATE TRIGGER renew_site_stamp BEFORE UPDATE ON corpus_site FOR EACH ROW EXECUTE FUNCTION renew_site_stamp()",
    ],
}


def add_trigger(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = (("corpus", "0023_site_stamps"),)

    operations = (migrations.RunPython(add_trigger),)
