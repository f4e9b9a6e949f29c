from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("corpus", "0017_erase_clear_secrets"),)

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
