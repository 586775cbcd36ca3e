"""A made-up model in a hub cache of the test's own, used offline."""

import shutil

import pytest
from huggingface_hub import constants

from affectboard_baselines import runner
from affectboard_baselines.features.encoders import (
    encoder_digest,
    encoder_of,
    encoder_signature,
    load_encoder,
    pinned,
)
from affectboard_baselines.model import Model, read_model
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge

NAME, OLD, NEW = "made-up/whisper", "1" * 40, "2" * 40


@pytest.fixture
def publish(encoders, tmp_path, monkeypatch):
    """The cache holds the old commit, also tagged v1. Calling this makes a new one the latest."""
    from transformers import AutoModel

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    folder = tmp_path / "hub/models--made-up--whisper"
    shutil.copytree(encoders["whisper"], folder / "snapshots" / OLD)
    (folder / "refs").mkdir()
    for reference in ("main", "v1"):
        (folder / "refs" / reference).write_text(OLD)

    def new_commit():
        copy = shutil.copytree(encoders["whisper"], folder / "snapshots" / NEW)
        AutoModel.from_config(AutoModel.from_pretrained(copy).config).save_pretrained(copy)
        (folder / "refs/main").write_text(NEW)

    return new_commit


def weights(name, workspace):
    details = {"settings": {"encoder": name}, "encoder": encoder_signature(name, workspace)}
    return Model({}, details)


def test_a_new_revision_is_another_encoder(publish, workspace):
    before = encoder_digest(NAME, workspace)
    publish()
    assert pinned(NAME, workspace) == f"{NAME}@{NEW}"
    assert pinned(f"{NAME}@v1", workspace) == f"{NAME}@{OLD}"
    assert encoder_digest(f"{NAME}@v1", workspace) == before != encoder_digest(NAME, workspace)
    old, new = (
        load_encoder(name, "AutoFeatureExtractor", workspace)[0].encoder.conv1.weight
        for name in (f"{NAME}@{OLD}", NAME)
    )
    assert not old.equal(new)


def test_weights_predict_with_their_own_revision(publish, workspace):
    model = weights(pinned(NAME, workspace), workspace)
    publish()
    for given in (None, NAME, f"{NAME}@v1"):
        assert encoder_of(model, given, workspace) == f"{NAME}@{OLD}"
    with pytest.raises(Refusal, match="not the one"):
        encoder_of(model, f"{NAME}@main", workspace)


def test_an_audio_run_records_its_revision(publish, bursts, workspace, tmp_path):
    track, options = load_challenge(bursts).track("high"), Options(encoder=NAME)
    record = runner.train("pretrained-audio", track, options, workspace, tmp_path / "run")
    assert record["settings"]["encoder"] == f"{NAME}@{OLD}"
    assert record["fingerprint"] == runner.fingerprint(
        "pretrained-audio", track, options, workspace
    )
    publish()
    assert record["fingerprint"] != runner.fingerprint(
        "pretrained-audio", track, options, workspace
    )
    assert encoder_of(read_model(tmp_path / "run"), None, workspace) == f"{NAME}@{OLD}"


def test_weights_that_name_no_revision_still_predict(publish, workspace):
    model = weights(NAME, workspace)
    assert encoder_of(model, None, workspace) == f"{NAME}@{OLD}"
    publish()
    with pytest.raises(Refusal, match="NAME@REVISION"):
        encoder_of(model, None, workspace)
    assert encoder_of(model, f"{NAME}@v1", workspace) == f"{NAME}@{OLD}"


@pytest.mark.parametrize("name", [f"{NAME}@v2", f"{NAME}@{NEW}", "made-up/other", "no/such/folder"])
def test_what_the_cache_lacks_is_refused(name, publish, workspace):
    with pytest.raises(Refusal, match="cannot be loaded"):
        pinned(name, workspace)


def test_a_folder_may_have_an_at_sign_in_its_name(encoders, workspace, tmp_path):
    folder = str(shutil.copytree(encoders["whisper"], tmp_path / "whisper@home"))
    assert encoder_of(weights(folder, workspace), None, workspace) == folder
