import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0004_layouts"),
        ("leaderboards", "0004_rankings"),
    ]

    operations = [
        migrations.AddField(
            model_name="board",
            name="combination",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="board",
            name="track",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="boards",
                to="challenges.track",
            ),
        ),
    ]
