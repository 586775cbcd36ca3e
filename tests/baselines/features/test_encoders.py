import json
import shutil

import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.features.encoders import encoder_signature
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge


def track_of(folder, slug):
    return load_challenge(folder).track(slug)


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
        files = track.media_files(medium)[:2]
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
