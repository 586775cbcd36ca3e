import pandas as pd
import pytest

from affectboard_scoring import Refusal, load_challenge
from tests.support.corpora import edit_table, redefine
from tests.support.own_scorers import open_vocabulary


@pytest.mark.parametrize("kinds", [("free", "regression"), ("regression", "free")])
def test_a_file_is_outdated_once_its_texts_stand_for_numbers_or_the_reverse(tmp_path, kinds):
    folder = open_vocabulary(tmp_path / "example")
    edit_table(folder / "labels.csv", lambda table: table.assign(length=table.openset.str.len()))

    def track_with(kind):
        parts = [
            {"slug": "words", "kind": "free", "targets": ["openset"]},
            {"slug": "size", "kind": kind, "targets": ["length"]},
        ]
        own = {"slug": "mixed", "labels": "labels.csv", "parts": parts, "scorer": "scorer/score.py"}
        return load_challenge(redefine(folder, tracks=[own])).track("mixed")

    old, new = map(track_with, kinds)
    table = pd.read_csv(folder / "labels.csv").query("split == 'test'")
    sent = old.check(table[["name", "openset", "length"]])
    assert sent.moved_to(old.manifest("test")).to_csv() == sent.to_csv()
    with pytest.raises(Refusal, match="another kind of value for length"):
        sent.moved_to(new.manifest("test"))
