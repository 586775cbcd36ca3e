from typing import Any

from django.db import migrations, models


def note_as_loaded(apps: Any, schema_editor: Any) -> None:
    """Else a reload would take the new key for an edit made in the console."""
    for phase in apps.get_model("challenges", "Phase").objects.using(schema_editor.connection.alias):
        if phase.loaded:
            phase.loaded["detailed_scores"] = False
            phase.save(update_fields=["loaded"])


class Migration(migrations.Migration):

    dependencies = [
        ('challenges', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='phase',
            name='detailed_scores',
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name='challenge',
            name='licence_mode',
            field=models.CharField(choices=[('online', 'Sign online'), ('approval', 'Sign online and be approved'), ('countersigned', 'Upload a countersigned PDF and be approved')], default='approval', max_length=20),
        ),
        migrations.RunPython(note_as_loaded, migrations.RunPython.noop),
    ]
