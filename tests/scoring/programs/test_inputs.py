import pandas as pd
import pytest

from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.programs.inputs import Inputs, lay_out, lay_out_trial, manifest_of
from affectboard_scoring.programs.running import check_output
from tests.support.field import MAKERS, Field
from tests.support.folders import challenge_of, ratings_table, unpacked, write_files

DEFINITION = """
[data]
id = "clip"
group = "speaker"
text = "words"
audio = "sound/{split}"
features = { table = "table.csv" }
%s
[[tracks]]
slug = "two"
kind = "regression"
labels = "labels.csv"
targets = ["valence", "arousal"]
"""


def corpus(folder, more=""):
    table = ratings_table()
    table["words"] = [f'said "{clip}",\nand 说' for clip in table["clip"]]
    files = {"labels.csv": table.to_csv(index=False)}
    files["table.csv"] = table[["clip"]].assign(loudness=range(90)).to_csv(index=False)
    for row in table.drop([30, 89]).itertuples():
        files[f"sound/{row.split}/{row.speaker}/{row.clip}.wav"] = row.clip
    challenge = challenge_of(folder / "own", DEFINITION % more, files)
    return table.set_index("clip"), unpacked(challenge, folder / "copy").track("two")


def all_text(folder):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def test_a_program_gets_one_splits_items_and_media_and_nothing_else(tmp_path):
    table, track = corpus(tmp_path)
    lay_out(track, "test", folder := tmp_path / "input")
    test = table[table.split == "test"].sort_index()
    items = pd.read_csv(folder / "items.csv", index_col="clip")
    assert list(items) == ["words", "audio_path", "features-table_path"]
    assert items.words.equals(test.words)
    present = [clip for clip in test.index if clip != table.index[89]]
    assert {path: text for path, text in all_text(folder).items() if "/" in path} == {
        f"audio/{clip}.wav": clip for clip in present
    }
    assert list(items.audio_path.dropna()) == [f"audio/{clip}.wav" for clip in present]
    assert list(pd.read_csv(folder / "features-table.csv")["clip"]) == list(test.index)
    assert (folder / "template.csv").read_text() == track.template("test")
    assert (folder / items.audio_path.dropna().iloc[0]).stat().st_nlink == 2
    manifest = manifest_of(folder)
    assert (manifest.other_splits(), manifest.ranges) == ({}, [])
    read_back = Inputs(folder)
    assert read_back.column("words") == list(test.words)
    assert read_back.files("audio").count(None) == 1


@pytest.mark.parametrize(("more", "split"), [("", "dev"), ('withheld = ["validation"]', "train")])
def test_a_trial_has_a_few_whole_items_that_participants_have(tmp_path, more, split):
    table, track = corpus(tmp_path, more)
    lay_out_trial(track, folder := tmp_path / "input")
    items = pd.read_csv(folder / "items.csv", index_col="clip")
    assert list(table.split[items.index]) == [split] * 10 and items.notna().all(axis=None)
    assert list(pd.read_csv(folder / "features-table.csv")["clip"]) == list(items.index)
    assert len(list((folder / "audio").iterdir())) == 10
    everything = "".join(all_text(folder).values())
    assert not any(str(label) in everything for label in table.valence if len(str(label)) == 5)


def test_a_private_file_is_copied_and_stays_private(tmp_path):
    _, track = corpus(tmp_path)
    private = next(filter(None, track.media_files("audio", "test")))
    private.chmod(0o600)
    lay_out(track, "test", tmp_path / "input")
    modes = [
        one.stat().st_mode & 0o777 for one in (private, tmp_path / "input/audio" / private.name)
    ]
    assert modes == [0o600, 0o644]


@pytest.mark.parametrize("name", MAKERS)
def test_in_every_layout_the_inputs_depend_on_no_label_and_a_filled_template_passes(name, tmp_path):
    laid_out = []
    for secret in (0, 1):
        (root := tmp_path / str(secret)).mkdir()
        field = Field(name, root, secret=secret)
        track = load_challenge(field.definition, field.corpus).tracks[0]
        lay_out(track, "test", root / "input")
        laid_out.append(all_text(root / "input"))
    assert laid_out[0] == laid_out[1]
    lay_out_trial(track, trial := tmp_path / "trial")
    template, items = (pd.read_csv(trial / one, dtype=str) for one in ("template.csv", "items.csv"))
    assert list(template.iloc[:, 0].unique()) == list(items.iloc[:, 0].unique())
    for target in track.kind.targets:
        assert target not in items and template[target].isna().all()
        template[target] = (track.kind.classes_of(target) or ["1"])[0]
    write_files(tmp_path / "output", {"predictions.csv": template.to_csv(index=False)})
    assert check_output(tmp_path / "output", trial).values.shape[1] == len(template)


def test_the_output_may_have_another_name_or_a_file_for_each_recording(talk, tmp_path):
    track = talk.tracks[0]
    lay_out_trial(track, trial := tmp_path / "trial")
    table = pd.read_csv(trial / "template.csv").fillna(0.5)
    whole = table.to_csv(index=False)
    each = {f"{name}.csv": part.to_csv(index=False) for name, part in table.groupby("name")}
    forms = [{"result.csv": whole, "model.log": "x"}, {"predictions.csv": whole, "a.csv": ""}, each]
    for number, files in enumerate(forms):
        write_files(output := tmp_path / str(number), files)
        assert (check_output(output, trial).values == 0.5).all()
    write_files(tmp_path / "none", {"scores.json": "{}"})
    with pytest.raises(Refusal, match=r"left only scores\.json in /output"):
        check_output(tmp_path / "none", trial)
