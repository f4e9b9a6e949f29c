from django.db import migrations, models

from searchsite.corpus.models.sites import new_site_stamp


class Migration(migrations.Migration):
    dependencies = (("corpus", "0022_read_files_again"),)

    operations = (
        migrations.AddField(
            "site", "stamp", models.BigIntegerField(db_index=True, default=new_site_stamp, editable=False)
        ),
    )
