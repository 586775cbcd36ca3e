import json
import subprocess
import sys

import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.model import Model, read_model
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.kinds.definition import MetricDefinition

SHORT = Options(short=True)


def track_of(folder, slug):
    return load_challenge(folder).track(slug)


def blind(track):
    track.labels_of("test").values[:] = np.nan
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
        ("pretrained-audio", "high", "wav2vec2", 0.1),
        ("pretrained-audio", "two", "hubert", 0.1),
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
    options = Options(short=True, encoder=encoder and request.getfixturevalue("encoders")[encoder])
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
    files = track.media_files(medium)[track.items.slices["test"]]
    table = runner.predict(
        read_model(tmp_path), files, Options(), Workspace(tmp_path / "elsewhere")
    )
    if medium == "audio":
        again = track.check(table.encode()).values
    else:  # new transcripts end with their last word
        again = np.loadtxt(table.splitlines()[1:], delimiter=",", usecols=(2, 3, 4)).T[
            :, : written.shape[1]
        ]
    np.testing.assert_allclose(again, written[:, : again.shape[1]], atol=1e-3)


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
    track.labels_of("train").values[0, ::4] = np.nan
    runner.train(
        system,
        track,
        Options(short=True, seeds=1, encoder=encoders["whisper"]),
        workspace,
        tmp_path,
    )
    assert min(track.score(tmp_path / "validation.csv").targets.values()) > 0.3


def test_targets_outside_the_unit_range_are_scaled(bursts, workspace, tmp_path):
    track = track_of(bursts, "two")
    for labels in map(track.labels_of, track.splits):
        labels.values[:] = 1 + 8 * labels.values
    runner.train("egemaps", track, SHORT, workspace, tmp_path)
    assert track.score(tmp_path / "validation.csv").score > 0.5


def test_a_track_ranked_by_an_error_keeps_the_lowest(bursts, workspace, tmp_path):
    track = track_of(bursts, "high")
    track.definition.metrics = [MetricDefinition(name="rmse")]
    seeds = runner.train("egemaps", track, SHORT, workspace, tmp_path)["seeds"]
    (chosen,) = (seed["validation"] for seed in seeds if seed["chosen"])
    assert chosen == min(epoch["validation"] for seed in seeds for epoch in seed["curve"])


@pytest.mark.parametrize(
    ("system", "options", "message"),
    [
        ("botw", SHORT, "For high, use compare"),
        ("nothing", SHORT, "There is no system"),
        ("egemaps", Options(seeds=0), "seeds cannot be '0'"),
        ("egemaps", Options(device="abacus"), "no device"),
    ],
)
def test_refusals_say_what_to_fix(system, options, message, bursts, workspace, tmp_path):
    with pytest.raises(Refusal, match=message):
        runner.train(system, track_of(bursts, "high"), options, workspace, tmp_path)


def test_systems_suit_the_tracks_whose_media_they_read(bursts, talk):
    def suited(track):
        return [name for name, system in SYSTEMS.items() if system.media and system.suits(track)]

    assert suited(track_of(bursts, "type")) == ["compare", "egemaps", "end2you", "pretrained-audio"]
    assert suited(track_of(talk, "affect")) == ["botw", "botw-svr", "pretrained-text"]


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


def test_what_web_processes_import_needs_none_of_the_extra():
    modules = ", ".join(
        f"affectboard_baselines.{name}" for name in ("systems", "workspace", "cli", "console")
    )
    code = f"import sys, {modules}; "
    code += "[one.settings.help() for one in affectboard_baselines.systems.SYSTEMS.values()]; "
    code += "print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "opensmile", "sklearn", "soundfile", "transformers", "numpy"} & set(loaded)
