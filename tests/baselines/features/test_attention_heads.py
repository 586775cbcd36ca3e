from copy import deepcopy

import torch
from torch.testing import assert_close

from affectboard_baselines.features.attention_heads import AttentionHeads


def test_whisper_on_any_length_is_whisper_on_30_seconds(encoders):
    from transformers import AutoModel

    model = AutoModel.from_pretrained(encoders["whisper"])
    spectrum = torch.randn(1, 80, 3_000)
    heads = []
    recorded = AttentionHeads(deepcopy(model), torch.device("cpu"), torch.float32)
    for layer in model.encoder.layers:
        layer.self_attn.out_proj.register_forward_hook(
            lambda _, given, made: heads.append(given[0])
        )
    model.encoder(spectrum)
    assert_close(recorded(spectrum), torch.cat(heads[:3]))
    assert recorded(spectrum[:, :, :100]).shape == (3, 50, 32)
