from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_tokens_and_identities"),
    ]

    operations = [
        migrations.AddField(
            model_name="identity",
            name="domain",
            field=models.CharField(
                blank=True, help_text="The verified mail domain at the last sign-in.", max_length=255
            ),
        ),
    ]
