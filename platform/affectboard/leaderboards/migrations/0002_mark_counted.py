import json
from typing import Any

from django.db import migrations


def mark_counted(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    submissions = apps.get_model("submissions", "Submission").objects.using(database)
    boards = apps.get_model("leaderboards", "Board").objects.using(database)
    for board in boards.exclude(phase__published_at=None).iterator(1):
        for entry in json.loads(board.standings).get("live", {}).get("entries", []):
            submissions.filter(pk=entry["submission"]).update(counted=True)


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0001_initial"), ("submissions", "0002_blinding")]

    operations = [migrations.RunPython(mark_counted, migrations.RunPython.noop)]
