from copy import deepcopy

import numpy as np
import torch
from torch.nn import functional
from torch.testing import assert_close

from affectboard_baselines.heads.objectives import Scores, objective_for
from affectboard_baselines.outputs import CLASSES, NUMBERS, Block, Outputs
from affectboard_baselines.systems.end2you import End2YouSettings
from affectboard_baselines.systems.end2you.averaged import AveragedNetwork
from affectboard_baselines.systems.end2you.frames import piece_loss
from affectboard_baselines.systems.end2you.network import Emo18Lstm, framed
from benchmarks.plain_audio import PlainEnd2You

SCORES = Scores(list("abc"), [0] * 3, [1] * 3)


def waves(*lengths):
    random = np.random.default_rng(0)
    return [
        (0.3 * np.sin(np.arange(n) * random.random()) + random.normal(0, 0.1, n)).astype("f")
        for n in lengths
    ]


def test_end2you_has_the_papers_size():
    assert sum(parameter.numel() for parameter in Emo18Lstm(10).parameters()) == 1_565_002


def test_end2you_gives_the_plain_outputs_gradients_and_statistics():
    torch.manual_seed(0)
    network, batch = Emo18Lstm(3), waves(4_000, 4_000, 4_000)
    for parameter in network.blocks.parameters():
        if parameter.ndim == 1:
            parameter.data += torch.randn_like(parameter)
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
    averaged = AveragedNetwork(
        Emo18Lstm(3), SCORES.mean_loss, End2YouSettings(rate=0.01), bfloat16=False
    )
    seen = []
    for _ in range(3):
        averaged.step(*framed(waves(1_600, 3_200)), torch.ones(2, 3))
        seen.append(deepcopy(averaged.network.state_dict()))
    for name in ("lstm.weight_hh_l0", "blocks.0.norm.running_var", "blocks.2.norm.running_mean"):
        expected = (seen[0][name] + 7 * seen[1][name] + 28 * seen[2][name]) / 36
        assert_close(averaged.average.state_dict()[name], expected)


def test_pieces_are_learned_by_concordance_for_numbers_and_by_cross_entropy_for_classes():
    torch.manual_seed(0)
    numbers = Block(form=NUMBERS, names=["a"], lows=[0], highs=[1])
    classes = Block(form=CLASSES, names=["x", "y"], exclusive=True, first_target=1, first_column=1)
    outputs, codes = Outputs([numbers, classes]), torch.randint(2, (20,))
    given = torch.randn(20, 3, requires_grad=True)
    wanted = torch.cat([torch.rand(20, 1), functional.one_hot(codes)], 1)
    wanted[:5, 0] = torch.nan
    loss = piece_loss(objective_for(outputs).linear(), outputs, given, wanted)
    pair = torch.stack([given[5:, 0], wanted[5:, 0]])
    products = pair.cov(correction=0)
    ccc = 2 * products[0, 1] / (products.trace() + pair.mean(1).diff()[0] ** 2)
    assert_close(loss, (1 - ccc + functional.cross_entropy(given[:, 1:], codes)) / 2)
    assert torch.autograd.grad(loss, given)[0].isfinite().all()
