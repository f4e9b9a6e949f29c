from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0009_logged_claims"),
    ]

    operations = [
        migrations.AddField(
            model_name="siteurl",
            name="offered_until",
            field=models.FloatField(help_text="Its run has not begun it: see frontier/offers.", null=True),
        ),
    ]
