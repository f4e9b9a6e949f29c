from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0007_repeats_and_gained_pages"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="keptresult",
            index=models.Index(condition=models.Q(("saved", True)), fields=["saved"], name="saved_results"),
        ),
    ]
