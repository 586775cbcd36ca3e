import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import MultiLabelBinarizer

from tests.support.field import EXAMPLES
from tests.support.own_scorers import open_vocabulary, with_scorer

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


def test_sets_have_the_order_that_they_have_on_a_site(affectboard, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    code = "import sys\ndef score(labels, predictions):\n return sys.flags.hash_randomization"
    folder = with_scorer(open_vocabulary(tmp_path / "example"), code, "words")
    assert affectboard("score", folder, "words", RUN, "--trust", "--json")["score"] == 0
