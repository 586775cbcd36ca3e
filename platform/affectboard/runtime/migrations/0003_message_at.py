from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("core", "0002_cache_table")]

    operations = [
        migrations.RenameField("outgoingmail", "rung_at", "message_at"),
    ]
