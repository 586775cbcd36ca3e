import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.catalogue import SYSTEMS, Options
from affectboard_baselines.encoders import encoder_signature
from affectboard_baselines.model import Model, read_model
from affectboard_baselines.workspace import FolderStore, Workspace
from affectboard_scoring import Refusal, load_challenge

SHORT = Options(short=True)


def track_of(folder, slug):
    return load_challenge(folder).track(slug)


def blind(track):
    track.labels.of(track.challenge.items.slices["test"])[:] = np.nan
    return track


@pytest.mark.parametrize(
    ("system", "slug", "encoder", "at_least"),
    [
        ("egemaps", "high", None, 0.5),
        ("egemaps", "type", None, 0.4),
        ("compare", "culture", None, 0.4),
        ("end2you", "high", None, 0.25),
        ("pretrained-audio", "two", "whisper", 0.4),
        ("pretrained-audio", "type", "whisper", 0.4),
        ("pretrained-audio", "high", "wav2vec2", 0.2),
        ("pretrained-audio", "culture", "hubert", 0.2),
        ("botw-svr", "affect", None, 0.6),
        ("botw", "affect", None, 0.6),
        ("pretrained-text", "affect", "bert", 0.3),
    ],
)
def test_learns_blind_and_predicts_from_its_weights(
    system, slug, encoder, at_least, request, workspace, tmp_path
):
    corpus, medium = ("talk", "transcripts") if slug == "affect" else ("bursts", "audio")
    track = blind(track_of(request.getfixturevalue(corpus), slug))
    options = replace(SHORT, encoder=encoder and request.getfixturevalue("encoders")[encoder])
    record = runner.train(system, track, options, workspace, tmp_path)

    score = track.score(tmp_path / "validation.csv").score
    assert score > at_least
    assert score == pytest.approx(
        np.mean([seed["validation"] for seed in record["seeds"] if seed["chosen"]]), abs=1e-4
    )
    assert json.loads((tmp_path / "record.json").read_text()) == record
    assert record["fingerprint"] == runner.fingerprint(system, track, options, workspace)
    assert not any(isinstance(value, list | dict) for value in record["settings"].values())
    assert (tmp_path / "explanation.json").exists() == (system == "botw")
    assert not list(workspace.folder.glob("checkpoints/*"))

    written = track.check(tmp_path / "test.csv").values
    files = track.challenge.media_files(medium)[track.challenge.items.slices["test"]]
    table = runner.predict(
        read_model(tmp_path), files, Options(), Workspace(tmp_path / "elsewhere")
    )
    if medium == "audio":
        again = track.check(table.encode()).values
    else:  # new transcripts end with their last word
        again = np.loadtxt(table.splitlines()[1:], delimiter=",", usecols=(2, 3, 4)).T[
            :, : written.shape[1]
        ]
    np.testing.assert_allclose(again, written[:, : again.shape[1]], atol=1e-4)


class Stop(Exception):
    pass


@pytest.mark.parametrize(
    ("system", "corpus", "slug", "options"),
    [
        ("egemaps", "bursts", "high", Options(seeds=3, epochs=4)),
        ("end2you", "bursts", "type", Options(epochs=2)),
        ("botw", "talk", "affect", Options(seeds=1, epochs=3)),
        ("botw-svr", "talk", "affect", SHORT),
    ],
)
def test_resumes_on_another_machine_with_the_same_result(
    system, corpus, slug, options, request, workspace, tmp_path
):
    track = track_of(request.getfixturevalue(corpus), slug)
    unbroken = runner.train(system, track, options, workspace, tmp_path / "unbroken")
    seen = []

    def stop_late(progress):
        if progress.stage == "Training" and progress.done > 0.55 * progress.total:
            raise Stop

    first = Workspace(tmp_path / "first", workspace.local, stop_late, checkpoint_seconds=0)
    with pytest.raises(Stop):
        runner.train(system, track, options, first, tmp_path / "resumed")
    second = Workspace(tmp_path / "second", workspace.local, seen.append)
    resumed = runner.train(system, track, options, second, tmp_path / "resumed")

    assert resumed["seeds"] == unbroken["seeds"]
    assert (tmp_path / "resumed/test.csv").read_text() == (
        tmp_path / "unbroken/test.csv"
    ).read_text()
    assert "resumed" in resumed["notes"][-1]
    assert (
        min(progress.done / progress.total for progress in seen if progress.stage == "Training")
        > 0.3
    )


def test_the_fingerprint_follows_only_what_the_system_uses(own_bursts, workspace):
    def fingerprint(options=SHORT, change=lambda track: None):
        change(track := track_of(own_bursts, "high"))
        return runner.fingerprint("egemaps", track, options, workspace)

    before = fingerprint()
    assert (
        fingerprint(Options(short=True, seeds=2, device="cpu", search=True, encoder="any"))
        == before
    )
    assert fingerprint(change=blind) == before
    assert fingerprint(Options()) != before
    assert fingerprint(change=lambda track: track.labels.values[0, :1].fill(0.123)) != before
    clip = own_bursts / "audio/wav/00001.wav"
    clip.write_bytes(clip.read_bytes())
    assert fingerprint() == before
    clip.write_bytes(clip.read_bytes()[:-2] + b"\x01\x02")
    assert fingerprint() != before


@pytest.mark.parametrize(
    ("system", "corpus", "slug"),
    [
        ("egemaps", "bursts", "two"),
        ("egemaps", "bursts", "type"),
        ("pretrained-audio", "bursts", "two"),
    ]
    + [(system, "talk", "affect") for system in ("botw", "botw-svr")],
)
def test_missing_training_labels_are_masked(
    system, corpus, slug, request, encoders, workspace, tmp_path
):
    track = track_of(request.getfixturevalue(corpus), slug)
    track.labels.of(track.challenge.items.slices["train"])[0, ::4] = np.nan
    runner.train(
        system, track, replace(SHORT, seeds=1, encoder=encoders["whisper"]), workspace, tmp_path
    )
    assert min(track.score(tmp_path / "validation.csv").targets.values()) > 0.3


def test_targets_outside_the_unit_range_are_scaled(bursts, workspace, tmp_path):
    track = track_of(bursts, "two")
    track.labels.values[:] = 1 + 8 * track.labels.values
    runner.train("egemaps", track, SHORT, workspace, tmp_path)
    assert track.score(tmp_path / "validation.csv").score > 0.5


def test_a_track_ranked_by_an_error_keeps_the_lowest(bursts, workspace, tmp_path):
    track = track_of(bursts, "high")
    track.definition.metrics = ["rmse"]
    seeds = runner.train("egemaps", track, SHORT, workspace, tmp_path)["seeds"]
    (chosen,) = (seed["validation"] for seed in seeds if seed["chosen"])
    assert chosen == min(epoch["validation"] for seed in seeds for epoch in seed["curve"])


@pytest.mark.parametrize(
    ("system", "options", "message"),
    [
        ("botw", SHORT, "For high, use compare"),
        ("nothing", SHORT, "There is no system"),
        ("egemaps", Options(seeds=0), "below 1"),
        ("egemaps", Options(device="abacus"), "no device"),
    ],
)
def test_refusals_say_what_to_mend(system, options, message, bursts, workspace, tmp_path):
    with pytest.raises(Refusal, match=message):
        runner.train(system, track_of(bursts, "high"), options, workspace, tmp_path)


def test_a_folder_that_holds_no_encoder_is_refused(bursts, workspace, tmp_path):
    with pytest.raises(Refusal, match="cannot be loaded"):
        runner.train(
            "pretrained-audio",
            track_of(bursts, "high"),
            Options(encoder=str(tmp_path)),
            workspace,
            tmp_path,
        )


def test_an_encoder_whose_heads_cannot_be_read_is_refused(bursts, encoders, workspace, tmp_path):
    options = Options(encoder=encoders["wavlm"])
    with pytest.raises(Refusal, match="is a wavlm model"):
        runner.train("pretrained-audio", track_of(bursts, "high"), options, workspace, tmp_path)


@pytest.mark.parametrize(
    ("system", "corpus", "slug", "medium", "encoder"),
    [
        ("pretrained-audio", "bursts", "two", "audio", "whisper"),
        ("pretrained-text", "talk", "affect", "transcripts", "bert"),
    ],
)
def test_weights_take_a_copy_of_their_encoder_and_no_other(
    system, corpus, slug, medium, encoder, request, encoders, workspace, tmp_path
):
    from transformers import AutoModel

    track = track_of(request.getfixturevalue(corpus), slug)
    runner.train(system, track, Options(encoder=encoders[encoder]), workspace, tmp_path)
    copy = shutil.copytree(encoders[encoder], tmp_path / "copy")

    def predict(name):
        files = track.challenge.media_files(medium)[:2]
        return runner.predict(read_model(tmp_path), files, Options(encoder=name), workspace)

    assert predict(str(copy)) == predict(None)
    AutoModel.from_config(AutoModel.from_pretrained(copy).config).save_pretrained(copy)
    with pytest.raises(Refusal, match="not the one that these weights were trained on"):
        predict(str(copy))


def test_encoders_are_told_apart_whatever_their_layers_are_called(workspace, tmp_path):
    from transformers import AlbertConfig, AlbertModel

    config = AlbertConfig(
        vocab_size=9, embedding_size=4, hidden_size=4, num_attention_heads=1, intermediate_size=4
    )
    for name in "ab":
        AlbertModel(config, add_pooling_layer=False).save_pretrained(tmp_path / name)
    first, again, other = (encoder_signature(str(tmp_path / name), workspace) for name in "aab")
    assert first == again != other


def test_an_encoder_that_lacks_weights_is_refused(bursts, encoders, workspace, tmp_path):
    config = shutil.copytree(encoders["whisper"], tmp_path / "deeper") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"encoder_layers": 5}))
    options = Options(encoder=str(config.parent))
    with pytest.raises(Refusal, match=r"it lacks encoder\.layers\.4"):
        runner.train("pretrained-audio", track_of(bursts, "high"), options, workspace, tmp_path)


@pytest.mark.parametrize(("metric", "balanced"), [("uar", True), ("accuracy", False)])
def test_classes_are_balanced_only_where_the_metric_gains(
    metric, balanced, bursts, encoders, workspace, tmp_path
):
    track = track_of(bursts, "type")
    track.definition.metrics = [metric]
    codes, mislabelled = (
        track.labels.values,
        np.random.default_rng(0).random(track.labels.values.shape) < 0.6,
    )
    codes[:] = (codes < 4) & ~mislabelled  # so the rare class is never the likelier one
    record = runner.train(
        "pretrained-audio", track, Options(encoder=encoders["whisper"]), workspace, tmp_path
    )
    assert ("classes" in record["settings"]) == balanced


def test_an_encoders_exported_features_are_named_by_layer(bursts, encoders, workspace, tmp_path):
    arguments = (
        "pretrained-audio",
        track_of(bursts, "high"),
        Options(encoder=encoders["whisper"]),
        workspace,
    )
    runner.export_features(*arguments, tmp_path / "features.npz")
    found = np.load(tmp_path / "features.npz")
    assert found["features"].shape == (len(found["ids"]), len(found["names"])) == (144, 3 * 2 * 32)
    assert found["names"][[0, 32, -1]].tolist() == [
        "layer1_mean_0",
        "layer1_std_0",
        "layer3_std_31",
    ]
    deviations = np.char.count(found["names"], "_std_") > 0
    assert found["features"][:, deviations].min() >= 0 > found["features"][:, ~deviations].min()


def test_systems_suit_the_tracks_whose_media_they_read(bursts, talk):
    def suited(track):
        return [name for name, system in SYSTEMS.items() if system.suits(track)]

    assert suited(track_of(bursts, "type")) == ["compare", "egemaps", "end2you", "pretrained-audio"]
    assert suited(track_of(talk, "affect")) == ["botw-svr", "botw", "pretrained-text"]


def test_a_runs_cost_counts_features_that_were_made_elsewhere(bursts, tmp_path):
    arguments = "egemaps", track_of(bursts, "high"), SHORT, Workspace(tmp_path / "cache")
    shards = runner.missing_shards(*arguments)
    for shard in shards:
        runner.extract_shard(*arguments, shard)
    for file in (tmp_path / "cache/features").iterdir():
        made = Model.from_bytes(file.read_bytes())
        assert made.details["seconds"] > 0
        file.write_bytes(Model(made.tensors, {"seconds": 1e6}).to_bytes())
    assert runner.train(*arguments, tmp_path)["seconds"]["features"] // 1e6 == len(shards)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    with pytest.raises(Stop), FolderStore(tmp_path).writing("key") as file:
        file.write(b"half")
        raise Stop
    assert not list(tmp_path.iterdir())


def test_what_web_processes_import_needs_none_of_the_extra():
    modules = ", ".join(
        f"affectboard_baselines.{name}" for name in ("catalogue", "workspace", "cli", "console")
    )
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "opensmile", "sklearn", "soundfile", "transformers", "numpy"} & set(loaded)
