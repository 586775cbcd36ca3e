import io
import shutil
import zipfile

import numpy as np
import opensmile
import pandas as pd
import pytest

from affectboard_baselines import runner
from affectboard_baselines.kit import Baseline
from affectboard_baselines.kit.making import write_kit
from affectboard_baselines.options import Options
from affectboard_baselines.recipes.simple import SimpleRecipe
from affectboard_baselines.system import System
from affectboard_baselines.systems import SYSTEMS
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.programs.inputs import lay_out
from affectboard_scoring.programs.package import check_zip
from tests.baselines.planted import TRACKS, define, track_in, write_planted
from tests.baselines.recordings import PARTS, recordings
from tests.baselines.written import write_texts, write_timed

THOROUGH = [pytest.mark.slow, pytest.mark.thorough]


def texts(folder, request):
    return track_in(write_texts(folder, sizes=(40, 20, 10)), "parts")


def whole_transcripts(folder, request):
    features = write_planted(folder, (40, 20, 10), transcripts="said")
    (folder / "said").mkdir()
    for name, row in features.iloc[:-1].iterrows():
        (folder / f"said/{name}.txt").write_text("so very glad" if row.f1 > 0 else "so sad")
    return track_in(folder, "numbers")


def timed(folder, request):
    return track_in(write_timed(folder, "numbers", sizes=(4, 2, 2)), "numbers")


def tables(folder, request):
    features = write_planted(folder, (40, 20, 10), features={"one": "one.csv", "two": "two"})
    features.iloc[:-2, :4].rename_axis("id").to_csv(folder / "one.csv")
    (folder / "two").mkdir()
    for name, row in features.iloc[:, 4:].drop(["clip0065", "clip0069"]).iterrows():
        np.save(folder / f"two/{name}.npy", row.to_numpy())
    return track_in(folder, "probabilities")


def frames_of_features(folder, request):
    write_timed(folder, "numbers", sizes=(3, 1, 2), turns=6)
    (folder / "video").mkdir()
    labels = pd.read_csv(folder / "labels.csv")
    for name, rows in labels[labels["id"] != "talk5"].groupby("id"):
        seen = {"timestamp": rows.timestamp * 1000, "smile": rows.joy.shift(-2), "grey": rows.age}
        pd.DataFrame(seen).to_csv(folder / f"video/{name}.csv", index=False)
    data = {"id": "id", "items": "items.csv", "features": {"video": "video"}}
    define(folder, data, [{"slug": "t", "labels": "labels.csv", "step": 1.0} | TRACKS["numbers"]])
    return track_in(folder, "t")


def ready_made(folder, request):
    ids = write_planted(folder, (40, 20, 10), features={"eGeMAPS": "smile"}).index
    (folder / "smile").mkdir()
    names = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02).feature_names
    for name, row in zip(ids[:-1], np.random.default_rng(0).random((69, 88)), strict=True):
        pd.DataFrame([row], columns=names).to_csv(folder / f"smile/{name}.csv", index=False)
    return track_in(folder, "numbers")


def clips(folder, request):
    shutil.copytree(request.getfixturevalue("bursts"), folder)
    track = load_challenge(folder).track("two")
    track.media_files("audio", "test")[3].unlink()
    return load_challenge(folder).track("two")


def sounds(folder, request):
    recordings(folder, {"train": [12, 12], "validation": [12], "test": [6, 5, 4]}, PARTS)
    (folder / "audio/test1.wav").write_bytes(b"no sound")
    return load_challenge(folder).track("t")


def cases(corpus, *systems, marks=()):
    return [
        pytest.param(corpus, names, id=f"{corpus.__name__}-{names}", marks=marks)
        for names in systems
    ]


CASES = [
    *cases(tables, "chance", "features"),
    *cases(texts, "tfidf fusion"),
    *cases(texts, "tfidf pretrained-text fusion", marks=THOROUGH),
    *cases(timed, "chance"),
    *cases(frames_of_features, "features", marks=THOROUGH),
    *cases(ready_made, "egemaps", marks=THOROUGH),
    *cases(whole_transcripts, "tfidf"),
    *cases(texts, "botw", "botw-svr", "finetuned-text", marks=THOROUGH),
    *cases(timed, "botw", "botw-svr", "pretrained-text", marks=THOROUGH),
    *cases(clips, "egemaps end2you pretrained-audio fusion", "compare", marks=THOROUGH),
    *cases(sounds, "egemaps end2you pretrained-audio fusion", marks=THOROUGH),
]


def test_every_system_has_a_case():
    assert {name for case in CASES for name in case.values[1].split()} >= {
        one.name for one in SYSTEMS.usable() if str(one.implementation).startswith("affectboard_b")
    }


def train(name, track, workspace, encoder=None):
    quick = {"seeds": 1, "epochs": 1, "encoder": encoder}
    if name == "botw":
        del quick["epochs"], quick["seeds"]  # it refuses a network that has learned nothing
    given = {key: quick[key] for key in quick if key in SYSTEMS[name].settings.names()}
    out = workspace.folder.parent / "runs" / name
    runner.train(name, track, Options(short=True, device="cpu", **given), workspace, out)
    workspace.finished[name] = out
    return out


def assert_same_as_run(kit, run, track, inputs):
    table = Baseline(kit / "baseline", "cpu").predict(inputs)
    again = track.check(io.StringIO(table.to_csv(index=False))).values
    np.testing.assert_allclose(again, track.check(run / "test.csv").values, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("corpus", "systems"), CASES)
def test_a_kit_predicts_what_its_run_did(corpus, systems, tmp_path, request):
    track, workspace = corpus(tmp_path / "corpus", request), Workspace(tmp_path / "cache")
    lay_out(track, "test", tmp_path / "input")
    if encoder := next((one for one in ("-text", "-audio") if one in systems), None):
        original = request.getfixturevalue("encoders")["bert" if encoder == "-text" else "whisper"]
        encoder = str(shutil.copytree(original, tmp_path / "encoder"))
    for name in systems.split():
        write_kit(train(name, track, workspace, encoder), tmp_path / name, workspace)
    if encoder:
        shutil.rmtree(encoder)  # a kit brings its own
    for name, run in workspace.finished.items():
        assert_same_as_run(tmp_path / name, run, track, tmp_path / "input")


class Lengths(SimpleRecipe):
    def learn(self, files, labels):
        return {"mean": labels.mean(axis=1, keepdims=True)}

    @classmethod
    def apply(cls, weights, files):
        return weights["mean"] + [file.stat().st_size if file else 0 for file in files]


def test_another_packages_simple_system_has_a_kit_and_joins_fusions(tmp_path, monkeypatch):
    own = {"name": "lengths", "title": "Lengths", "recipe": "", "media": ("transcripts",)}
    system = System(**own, kinds=("regression",), implementation=Lengths)
    monkeypatch.setitem(SYSTEMS.built_in, "lengths", system)
    track, workspace = whole_transcripts(tmp_path / "corpus", None), Workspace(tmp_path / "cache")
    lay_out(track, "test", tmp_path / "input")
    for name in ("lengths", "fusion"):
        write_kit(run := train(name, track, workspace), tmp_path / name, workspace)
        assert_same_as_run(tmp_path / name, run, track, tmp_path / "input")


@pytest.fixture
def trained(tmp_path):
    track, workspace = texts(tmp_path / "corpus", None), Workspace(tmp_path / "cache")
    lay_out(track, "test", tmp_path / "input")
    return track, workspace, train("tfidf", track, workspace)


def test_a_kit_is_a_valid_zip_and_overwrites_nothing(trained, tmp_path):
    _, workspace, run = trained
    write_kit(run, kit := tmp_path / "kit.zip", workspace)
    assert check_zip(kit).start == "run.py"
    assert zipfile.ZipFile(kit).namelist() == [
        "README.md",
        "baseline/weights.safetensors",
        "run.py",
    ]
    with pytest.raises(Refusal, match="exists already"):
        write_kit(run, kit, workspace)


def test_a_kit_on_another_track_says_so(trained, tmp_path):
    lay_out(track_in(tmp_path / "corpus", "classes"), "test", tmp_path / "other")
    with pytest.raises(Refusal, match="trained on parts, lack the columns or classes of classes"):
        Baseline(trained[2]).predict(tmp_path / "other")


def test_a_system_that_only_predicts_files_has_a_kit_but_none_in_fusion(
    trained, tmp_path, monkeypatch
):
    track, workspace, run = trained
    monkeypatch.delattr("affectboard_baselines.recipes.texts.TextRecipe.scores_for")
    write_kit(run, tmp_path / "kit", workspace)
    assert_same_as_run(tmp_path / "kit", run, track, tmp_path / "input")
    with pytest.raises(Refusal, match="tfidf, a member of fusion, gives no soft scores"):
        write_kit(train("fusion", track, workspace), tmp_path / "fused", workspace)
    assert not (tmp_path / "fused").exists()
