"""A run describes its system itself."""

from typing import Any

from django.db import migrations, models

# As release 0.1.0 had them: title, whether it is from a paper, and recipe.
SYSTEMS = {
    "compare": (
        "ComParE",
        True,
        "The 6,373 `ComParE_2016` functionals of openSMILE, standardised on the training split, "
        "feed a network with hidden layers of 128, 64 and 32 units. Adam at 1e-3 with weight "
        "decay 1e-4, batches of 8, at most 25 epochs with a patience of 5. The best of five seeds"
        " on validation is kept. After Baird et al. 2022.",
    ),
    "egemaps": (
        "eGeMAPS",
        True,
        "The 88 `eGeMAPSv02` functionals of openSMILE, standardised on the training split, feed a"
        " network with hidden layers of 128, 64 and 32 units. Adam at 1e-3 with weight decay "
        "1e-4, batches of 8, at most 25 epochs with a patience of 5. The best of five seeds on "
        "validation is kept. After Baird et al. 2022.",
    ),
    "end2you": (
        "End2You",
        True,
        "The waveform is cut into frames of 0.1 s. Emo-18, three blocks of convolution, batch "
        "norm and pooling, encodes each frame, and a two-layer LSTM of 256 units reads them. Adam"
        " at 1e-4, batches of 8, 30 epochs, of which the best on validation is kept. After Baird "
        "et al. 2022, but with a running average of one seed's weights in place of the best of "
        "five seeds, and batch norm that never sees padding frames.",
    ),
    "pretrained-audio": (
        "Pretrained audio encoder",
        False,
        "A frozen speech encoder, by default Whisper small's, runs on the clip's own length. The "
        "mean and deviation over time of its attention heads feed one ridge regression per layer."
        " Their average goes through a small logistic model, where that does better on "
        "validation. Not from the papers.",
    ),
    "botw-svr": (
        "BoTW with SVR",
        True,
        "Every 0.1 s, the words in a centred 6 s window are counted as log10(count + 1), and "
        "shifted by the raters' delay, which is chosen on validation. One linear support vector "
        "regressor per dimension, with C chosen on validation from 2^-15 to 2^0. The text "
        "baseline of AVEC 2017.",
    ),
    "botw": (
        "BoTW network",
        True,
        "Every 0.1 s, the words in a centred 6 s window are counted as log10(count + 1), and "
        "shifted by the raters' delay, which is chosen on validation. One network per dimension, "
        "with hidden layers of 256 (linear), 64 and 16 units, learns with the loss (MSE / "
        "covariance)², added all-zero rows and input noise. The best of five seeds on validation "
        "is kept, and LRP-Z says which words made each value. After Pandit et al. 2019.",
    ),
    "pretrained-text": (
        "Pretrained text encoder",
        False,
        "A frozen sentence encoder, by default multilingual MiniLM, turns each utterance into a "
        "vector. Ridge regression rates it, and a filter learned from the training labels smooths"
        " and delays the ratings as the raters did. Not from the papers.",
    ),
}


def departures(run: Any) -> list[str]:
    applying = run.record.get("settings") or run.options
    found = ["short recipe"] if run.options.get("short") else []
    for name in ("epochs", "seeds"):
        if (count := run.options.get(name)) and name in applying:
            found.append(f"{count} {name if count > 1 else name[:-1]}")
    if run.options.get("encoder") and "encoder" in applying:
        found.append("another encoder")
    return found


def describe_runs(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("training", "BaselineRun").objects
    for run in runs.using(schema_editor.connection.alias):
        run.system_title, run.from_paper, run.recipe = SYSTEMS[run.system]
        run.departures = departures(run)
        run.save(update_fields=["system_title", "from_paper", "recipe", "departures"])


class Migration(migrations.Migration):
    dependencies = [("training", "0002_blinding")]

    operations = [
        migrations.AddField("baselinerun", "departures", models.JSONField(default=list)),
        migrations.AddField("baselinerun", "from_paper", models.BooleanField(default=False)),
        migrations.AddField("baselinerun", "recipe", models.TextField(default="")),
        migrations.AddField(
            "baselinerun", "system_title", models.CharField(default="", max_length=200)
        ),
        migrations.RunPython(describe_runs),
    ]
