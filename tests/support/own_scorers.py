"""Folders whose tracks have a scorer of their own."""

import shutil
import textwrap

from .corpora import redefine
from .field import EXAMPLES

MAE = """
def score(labels, predictions):
    errors = abs(labels.values - predictions.values)
    return {"Mean error": errors.mean(), "Hits": (errors == 0).mean()}
"""


def open_vocabulary(folder):
    return shutil.copytree(EXAMPLES / "open-vocabulary", folder)


def with_scorer(folder, code=MAE, track="two", file="scorer/score.py", keys=(), **scorer):
    """By default lower is better, and there are no intervals, which take most of the time."""
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(textwrap.dedent(code))

    def edit(definition):
        own = next(one for one in definition["tracks"] if one["slug"] == track)
        own.pop("metrics", None)
        own["scorer"] = {"file": file, "interval_seconds": 0} | scorer
        own |= {"higher_is_better": False} | dict(keys)

    return redefine(folder, edit)
