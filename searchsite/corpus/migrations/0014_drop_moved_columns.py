from django.db import migrations

MOVED = (
    "applied_rules changes_pending due_at error_page fetched held_back held_back_since last_success_at logged_claim "
    "needs_sign_in outages pass_number pass_open pass_started_at problem seed_moved seed_read surveying"
)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0013_fill_holdings_and_grants")]

    operations = [
        migrations.RemoveIndex(model_name="change", name="change_barriers"),
        migrations.RemoveIndex(model_name="siteurl", name="losses"),
        migrations.RemoveField(model_name="siteurl", name="loss"),
        *(migrations.RemoveField(model_name="site", name=name) for name in MOVED.split()),
    ]
