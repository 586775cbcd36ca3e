"""The fast networks against the plain PyTorch ones."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from affectboard_baselines.audio.emo18 import Emo18Lstm, framed
from affectboard_baselines.audio.end2you import End2You, Stepper
from affectboard_baselines.audio.functionals import Egemaps
from affectboard_baselines.audio.objectives import Classes, Scores
from affectboard_baselines.audio.stacked import (
    StackedSeeds,
    backward,
    forward,
    initial_weights,
    outputs_of,
)
from affectboard_baselines.audio.tapped import Tapped
from affectboard_baselines.devices import generator
from benchmarks.plain_audio import PlainEnd2You, feature_epoch, feature_network

SCORES = Scores(list("abc"), [0] * 3, [1] * 3)


def waves(*lengths):
    random = np.random.default_rng(0)
    return [
        (0.3 * np.sin(np.arange(n) * random.random()) + random.normal(0, 0.1, n)).astype("f")
        for n in lengths
    ]


@pytest.mark.parametrize(
    "objective", [SCORES, Classes(["kind"], list("abc"))], ids=["scores", "classes"]
)
def test_stacked_seeds_give_the_plain_outputs_and_gradients(objective):
    torch.manual_seed(0)
    seeds = [
        {n: w + 0.05 * torch.randn_like(w) for n, w in initial_weights(seed, 20, 3).items()}
        for seed in range(3)
    ]
    weights = {name: torch.stack([seed[name] for seed in seeds]) for name in seeds[0]}
    rows, wanted = torch.randn(3, 8, 20), torch.eye(3)[torch.randint(3, (3, 8))]
    tape, gradients = [], {name: torch.empty_like(value) for name, value in weights.items()}
    outputs = forward(weights, rows, tape)
    backward(weights, objective.gradient(outputs, wanted) / 8, tape, gradients)
    for place, seed in enumerate(seeds):
        plain = feature_network(20, 3, seed)
        expected = plain(rows[place])
        if objective is SCORES:
            loss = (expected.sigmoid() - wanted[place]).square().mean(0).sum()
        else:
            loss = torch.nn.functional.cross_entropy(expected, wanted[place].argmax(1))
        loss.backward()
        assert_close(outputs[place], expected)
        assert_close(objective.losses(outputs, wanted)[place].mean(), loss)
        for gradient, parameter in zip(gradients.values(), plain.parameters(), strict=True):
            assert_close(gradient[place].view_as(parameter), parameter.grad)


def test_stacked_training_follows_plain_adam_after_a_seed_stops():
    torch.manual_seed(0)
    features, labels = torch.randn(44, 20), torch.rand(44, 3)
    learner = StackedSeeds(
        features, torch.arange(44), labels, slice(0), SCORES, Egemaps.defaults | {"seeds": 3}
    )
    plain = feature_network(20, 3, learner.weights(2))
    adam = torch.optim.Adam(plain.parameters(), 1e-3, weight_decay=1e-4)
    for epoch, members in enumerate([[0, 1, 2], [0, 2]], 1):
        learner.train_epoch(epoch, members, lambda share: None)
        feature_epoch(
            plain, adam, features, labels, torch.randperm(44, generator=generator(3, epoch))
        )
    assert_close(outputs_of(learner.weights(2), features), plain(features), atol=1e-4, rtol=0)


def test_end2you_has_the_papers_size():
    assert sum(parameter.numel() for parameter in Emo18Lstm(10).parameters()) == 1_565_002


def test_end2you_gives_the_plain_outputs_gradients_and_statistics():
    torch.manual_seed(0)
    network, batch = Emo18Lstm(3), waves(4_000, 4_000, 4_000)
    for parameter in network.blocks.parameters():
        parameter.data += torch.randn_like(parameter) * (
            parameter.ndim == 1
        )  # negative gains turn pooling round
    plain = PlainEnd2You(network)
    outputs, expected = network(*framed(batch)), plain(batch)
    for result in (outputs, expected):
        (result - 1).square().mean().backward()
    assert_close(outputs, expected, atol=1e-4, rtol=0)
    for ours, theirs in zip(network.parameters(), plain.parameters(), strict=True):
        assert_close(
            ours.grad, theirs.grad, atol=1e-3 * theirs.grad.abs().max().item() + 1e-5, rtol=0
        )
    for ours, theirs in zip(network.buffers(), plain.buffers(), strict=True):
        assert ours.ndim == 0 or torch.allclose(ours, theirs, atol=1e-4)
    assert_close(network.eval()(*framed(batch)), plain.eval()(batch), atol=1e-4, rtol=0)


def test_a_clips_prediction_does_not_depend_on_its_batch():
    network, batch = Emo18Lstm(3).eval(), waves(1_600, 9_000, 3_201)
    alone = torch.cat([network(*framed([wave])) for wave in batch])
    assert_close(network(*framed(batch)), alone)
    assert not torch.allclose(alone[0], alone[1], atol=1e-3)


def test_end2you_predicts_with_an_average_in_which_later_steps_count_for_more():
    stepper, seen = (
        Stepper(Emo18Lstm(3), SCORES, End2You.defaults | {"rate": 0.01}, bfloat16=False),
        [],
    )
    for _ in range(3):
        stepper.step(*framed(waves(1_600, 3_200)), torch.ones(2, 3))
        seen.append(deepcopy(stepper.network.state_dict()))
    for name in ("lstm.weight_hh_l0", "blocks.0.norm.running_var", "blocks.2.norm.running_mean"):
        expected = (seen[0][name] + 7 * seen[1][name] + 28 * seen[2][name]) / 36
        assert_close(stepper.average.state_dict()[name], expected)


def test_whisper_on_any_length_is_whisper_on_30_seconds(encoders):
    from transformers import AutoModel

    model, spectrum, heads = (
        AutoModel.from_pretrained(encoders["whisper"]),
        torch.randn(1, 80, 3_000),
        [],
    )
    tapped = Tapped(deepcopy(model), torch.device("cpu"), torch.float32)
    for layer in model.encoder.layers:
        layer.self_attn.out_proj.register_forward_hook(
            lambda _, given, made: heads.append(given[0])
        )
    model.encoder(spectrum)
    assert_close(tapped(spectrum), torch.cat(heads[:3]))
    assert tapped(spectrum[:, :, :100]).shape == (3, 50, 32)
