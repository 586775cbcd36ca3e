from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0005_message_at")]

    operations = [
        migrations.AlterField(
            "checkedfile",
            "track",
            models.ForeignKey("challenges.track", models.CASCADE, null=True, related_name="+"),
        ),
    ]
