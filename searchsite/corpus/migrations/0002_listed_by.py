from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="siteurl",
            name="listed_by",
            field=models.BigIntegerField(help_text="The id of a sitemap or a feed that names it.", null=True),
        ),
    ]
