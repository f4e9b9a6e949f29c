from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("corpus", "0019_fill_editions"),)

    operations = (
        migrations.AddField(
            "site",
            "noindex",
            models.CharField(
                "pages marked noindex",
                choices=[("obey", "Leave them out"), ("ignore", "Index them: the site is ours")],
                default="obey",
                max_length=10,
            ),
        ),
    )
