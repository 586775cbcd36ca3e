from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0003_reports")]

    operations = [
        migrations.RenameField("baselinerun", "rung_at", "message_at"),
        migrations.RenameField("shard", "rung_at", "message_at"),
    ]
