"""A stored board describes its metrics itself. Its entries stay as they are."""

import json
from typing import Any

from django.db import migrations


def describe_metrics(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    boards = apps.get_model("leaderboards", "Board").objects.using(database)
    versions = apps.get_model("challenges", "LabelVersion").objects.using(database)
    known = {
        metric["name"]: metric
        for version in versions
        for spec in version.tracks.values()
        for metric in spec["metrics"]
    }
    for pk in list(boards.values_list("pk", flat=True)):
        rankings = json.loads(boards.get(pk=pk).standings)
        for ranking in rankings.values():
            ranking["metrics"] = [known[name] for name in ranking["metrics"]]
            basis = ranking.pop("sample")
            ranking["basis"] = basis if ranking["entries"] else None
        boards.filter(pk=pk).update(standings=json.dumps(rankings))


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0002_mark_counted"), ("challenges", "0003_reports")]

    operations = [migrations.RunPython(describe_metrics)]
