"""A version of the labels describes its metrics itself."""

from typing import Any

from django.db import migrations, models

# As release 0.1.0 had them: title, whether higher is better, and span.
METRICS = {
    "ccc": ("CCC", True, 2),
    "pcc": ("PCC", True, 2),
    "rmse": ("RMSE", False, None),
    "mae": ("MAE", False, None),
    "uar": ("UAR", True, 1),
    "accuracy": ("Accuracy", True, 1),
    "macro_f1": ("Macro-F1", True, 1),
}
VOTE = "a majority vote, with ties going to the better-ranked entry"
MEAN = "the unweighted mean of the predictions"


def describe_tracks(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("challenges", "LabelVersion").objects
    for version in versions.using(schema_editor.connection.alias):
        for spec in version.tracks.values():
            keys = ("name", "title", "higher_is_better", "span")
            spec["metrics"] = [
                dict(zip(keys, (name, *METRICS[name]), strict=True)) for name in spec["metrics"]
            ]
            for metric in spec["metrics"]:
                metric["in_label_units"] = metric["span"] is None
            for name, split in spec["splits"].items():
                split["withheld"] = name == "test"
            spec["fusion"] = VOTE if spec["kind"] == "classification" else MEAN
            spec["reported_by_target"] = spec["kind"] == "continuous"
            spec |= {"options": {}, "incomplete": True}
        version.save(update_fields=["tracks"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0002_blinding")]

    operations = [
        migrations.AlterModelOptions("labelversion", {"ordering": ["-pk"]}),
        migrations.RemoveConstraint("labelversion", "one_label_version_per_number"),
        migrations.RemoveField("labelversion", "fingerprint"),
        migrations.AddField("labelversion", "same_labels", models.BooleanField(default=False)),
        migrations.RunPython(describe_tracks),
    ]
