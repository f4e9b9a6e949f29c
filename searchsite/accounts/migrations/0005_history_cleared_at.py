from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_identity_domain")]

    operations = [
        migrations.AddField(
            model_name="preferences", name="history_cleared_at", field=models.DateTimeField(editable=False, null=True)
        ),
    ]
