"""Phases name any split and their tracks, downloads can wait, and boards can combine tracks."""

from typing import Any

from django.db import migrations, models


def mark_validation_phases(apps: Any, schema_editor: Any) -> None:
    phases = apps.get_model("challenges", "Phase").objects.using(schema_editor.connection.alias)
    phases.filter(split="validation").update(withholds_labels=False)


class Migration(migrations.Migration):
    dependencies = [("challenges", "0003_reports")]

    operations = [
        migrations.AlterField("phase", "split", models.CharField(default="test", max_length=50)),
        migrations.AddField("phase", "withholds_labels", models.BooleanField(default=True)),
        migrations.AddField("phase", "tracks", models.JSONField(default=list)),
        migrations.AddField("challenge", "boards", models.JSONField(default=list)),
        migrations.AddField("datafile", "extra", models.BooleanField(default=False)),
        migrations.AddField(
            "datafile", "waits_for_split", models.CharField(blank=True, max_length=50)
        ),
        migrations.AddField(
            "datafile", "waits_for_phase", models.CharField(blank=True, max_length=50)
        ),
        migrations.RunPython(mark_validation_phases),
    ]
