from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0003_unchecked_rank_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="site",
            name="content",
            field=models.TextField(blank=True, default="", help_text="A CSS selector for the main text."),
        ),
        migrations.AddField(
            model_name="site",
            name="ignore",
            field=models.TextField(blank=True, default="", help_text="A CSS selector for what to leave out of it."),
        ),
        migrations.AddField(
            model_name="site",
            name="login",
            field=models.TextField(blank=True, default="", help_text="Its URL.", verbose_name="sign-in form"),
        ),
        migrations.AddField(
            model_name="site",
            name="login_as",
            field=models.TextField(blank=True, default="", help_text="user:password", verbose_name="sign in as"),
        ),
        migrations.AddField(
            model_name="site",
            name="render",
            field=models.CharField(
                choices=[("auto", "Pages that are empty without scripts"), ("always", "Every page"), ("never", "None")],
                default="auto",
                help_text="Which pages are opened in a browser.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="url",
            name="reason_code",
            field=models.CharField(blank=True, default="", help_text="See corpus/reasons.", max_length=24),
        ),
    ]
