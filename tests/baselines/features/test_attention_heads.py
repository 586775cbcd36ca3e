from copy import deepcopy

import pytest
import torch
import transformers as hf
from torch.testing import assert_close

from affectboard_baselines.features.attention_heads import AttentionHeads
from benchmarks.plain_speech import PlainHeads

CPU = torch.device("cpu")


def test_whisper_on_any_length_is_whisper_on_30_seconds(encoders):
    model = hf.AutoModel.from_pretrained(encoders["whisper"])
    spectrum = torch.randn(80, 3_000)
    heads = []
    recorded = AttentionHeads(deepcopy(model), CPU, torch.float32)
    for layer in model.encoder.layers:
        layer.self_attn.out_proj.register_forward_hook(
            lambda _, given, made: heads.append(given[0])
        )
    model.encoder(spectrum[None])
    whole, short = recorded([spectrum, spectrum[:, :100]])
    assert_close(whole, torch.cat(heads[:3]))
    assert short.shape == (3, 50, 32)


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("whisper", {}),
        ("wav2vec2", {"feat_extract_norm": "group"}),
        ("wav2vec2", {"do_stable_layer_norm": True, "conv_bias": True}),
        ("hubert", {"conv_pos_batch_norm": True}),
    ],
)
def test_a_clip_gives_in_any_batch_what_the_stock_layers_give_for_it_alone(name, variant, encoders):
    torch.manual_seed(0)
    model = hf.AutoModel.from_config(hf.AutoConfig.from_pretrained(encoders[name], **variant))
    lengths = (1_600, 21_937, 5_111)
    clips = [torch.randn((80, n // 160) if name == "whisper" else n) for n in lengths]
    plain = PlainHeads(deepcopy(model.eval()))
    heads, rough = (
        AttentionHeads(deepcopy(model), CPU, dtype) for dtype in (torch.float32, torch.bfloat16)
    )
    together = heads(clips)
    for clip, found, roughly in zip(clips, together, rough(clips), strict=True):
        assert_close(found, plain(clip))
        assert_close(found, heads([clip])[0])
        assert (roughly - found).norm() < 0.05 * found.norm()
    if torch.backends.mkldnn.is_available():
        heads.pack()
        assert_close(heads(clips), together)
