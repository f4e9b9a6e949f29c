import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_listed_by"),
    ]

    operations = [
        migrations.AlterField(
            model_name="wordurl",
            name="url",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="ranks",
                to="corpus.url",
            ),
        ),
        migrations.AlterField(
            model_name="wordurl",
            name="word",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="ranks",
                to="corpus.word",
            ),
        ),
    ]
