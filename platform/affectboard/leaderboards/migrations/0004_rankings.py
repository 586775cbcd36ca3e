from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0003_typed_rankings")]

    operations = [
        migrations.RenameField("board", "standings", "rankings"),
    ]
