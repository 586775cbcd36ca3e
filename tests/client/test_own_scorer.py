import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import MultiLabelBinarizer

from tests.support.field import EXAMPLES

EXAMPLE = EXAMPLES / "open-vocabulary"
RUN = EXAMPLE / "validation-run.csv"


def test_without_trust_nothing_runs_and_files_can_still_be_checked(affectboard):
    assert "add --trust" in affectboard("score", EXAMPLE, "words", RUN, code=2)
    assert "add --trust" in affectboard("compare", EXAMPLE, "words", RUN, RUN, code=2)
    assert "was not run" in affectboard("check", EXAMPLE)
    assert "Valid" in affectboard("check", EXAMPLE, "words", RUN, "--split", "validation")


def test_the_example_agrees_with_scikit_learn(affectboard):
    meaning = pd.read_csv(EXAMPLE / "scorer/synonyms.csv", index_col="word").meaning
    given = pd.read_csv(RUN, index_col="name").openset
    labels = pd.read_csv(EXAMPLE / "labels.csv", index_col="name").openset[given.index]
    sets = MultiLabelBinarizer().fit([meaning])
    tables = [
        sets.transform([meaning[one.split(", ")] for one in cells]) for cells in (labels, given)
    ]
    precision = precision_score(*tables, average="samples")
    recall = recall_score(*tables, average="samples")
    result = affectboard("score", EXAMPLE, "words", RUN, "--trust", "--json")
    f_score = 2 / (1 / precision + 1 / recall)
    expected = {"f_score": f_score, "precision": precision, "recall": recall}
    assert result["metrics"] == pytest.approx(expected)
    assert result["interval"][0] < result["score"] < result["interval"][1]
