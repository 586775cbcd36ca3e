"""Each stored result becomes a report, with the same values."""

import json
from typing import Any

from django.db import migrations, models


def report_of(result: dict[str, Any], metrics: list[dict[str, Any]]) -> dict[str, Any]:
    targets = result["target_order"]
    measured = [metric | {"value": result["metrics"][metric["name"]]} for metric in metrics]
    measured[0]["by_target"] = [result["targets"][target] for target in targets]
    return {
        "version": 1,
        "metrics": measured,
        "targets": targets,
        "interval": result["interval"],
        "basis": {name: result[name] for name in ("items", "groups", "resampled")},
    }


def figures_of(result: dict[str, Any]) -> list[dict[str, Any]]:
    names = result["class_order"]
    if not names:
        return []
    cells = [
        (row, column, count)
        for row, label in enumerate(names)
        for column, guess in enumerate(names)
        if (count := result["confusion"][label][guess])
    ]
    recall = {"form": "table", "name": "recall", "title": "Recall by class", "names": names}
    recall |= {"columns": ["Class", "Recall"], "rows": [[result["recall"][name]] for name in names]}
    matrix = {"form": "matrix", "name": "confusion", "title": "Confusion matrix", "names": names}
    for place, field in enumerate(("rows", "columns", "counts")):
        matrix[field] = [cell[place] for cell in cells]
    return [recall, matrix]


def write_reports(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    scores = apps.get_model("submissions", "Score").objects.using(database)
    versions = apps.get_model("challenges", "LabelVersion").objects.using(database)
    tracks = dict(versions.values_list("pk", "tracks"))
    rows = scores.values_list("pk", "evaluation__labels", "evaluation__submission__track__slug")
    for pk, labels, slug in list(rows):
        score = scores.filter(pk=pk)
        result = score.values_list("result", flat=True).get()  # one at a time: they can be large
        report = report_of(result, tracks[labels][slug]["metrics"])
        score.update(report=json.dumps(report), figures=json.dumps(figures_of(result)))


class Migration(migrations.Migration):
    dependencies = [("submissions", "0002_blinding"), ("challenges", "0003_reports")]

    operations = [
        migrations.AddField("score", "figures", models.TextField(default="[]")),
        migrations.AddField("score", "report", models.TextField(default="")),
        migrations.RunPython(write_reports),
    ]
