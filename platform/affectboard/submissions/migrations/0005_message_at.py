from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0004_drop_results")]

    operations = [
        migrations.RenameField("evaluation", "rung_at", "message_at"),
    ]
