import json

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.testing import assert_close

from affectboard.demo.talk import PLANTED
from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_baselines.systems.botw import BotwSettings
from affectboard_baselines.systems.botw.first_layer import noisy_product
from affectboard_baselines.systems.botw.learner import BagLearner, paper_loss, with_zero_rows
from affectboard_baselines.systems.botw.network import Network
from affectboard_baselines.systems.botw.relevance import mean_relevance, relevance
from affectboard_scoring import Refusal, load_challenge
from benchmarks.plain_text import captum_relevance, dense_network

CPU = torch.device("cpu")
ROWS = sparse.csr_array(sparse.random(200, 30, 0.2, dtype=np.float32, random_state=0))
DENSE = torch.from_numpy(ROWS.toarray())
ONES = np.ones((200, 1))


def network_with(hidden, outputs=1):
    torch.manual_seed(0)
    network = Network.initial(30, hidden, outputs, 1, CPU)
    return Network(network.weights, [0.1 * torch.randn_like(bias) for bias in network.biases])


@pytest.mark.parametrize("hidden", [[], [8], [32, 8], [256, 64, 16]], ids=str)
def test_relevance_is_input_times_gradient_and_agrees_with_captum(hidden):
    network = network_with(hidden)
    plain, given = dense_network(network).eval(), DENSE.clone().requires_grad_()
    expected = plain(given)[:, 0]
    expected.sum().backward()
    outputs, shares = relevance(network, ROWS)
    np.testing.assert_allclose(outputs, expected.detach(), atol=1e-5)
    np.testing.assert_allclose(shares.toarray(), DENSE * given.grad, atol=1e-5)
    np.testing.assert_allclose(shares.toarray(), captum_relevance(plain, DENSE), atol=1e-4)


def test_each_of_several_outputs_has_its_own_relevance():
    network, given = network_with([32, 8], outputs=3), DENSE.clone().requires_grad_()
    dense_network(network).eval()(given)[:, 2].sum().backward()
    np.testing.assert_allclose(
        relevance(network, ROWS, 2)[1].toarray(), DENSE * given.grad, atol=1e-5
    )


def test_relevance_sums_to_the_output_less_the_biases_share():
    network = network_with([256, 64, 16])
    plain = dense_network(network).eval()
    outputs, shares = relevance(network, ROWS)
    biases = [layer.bias for layer in plain if isinstance(layer, torch.nn.Linear)]
    for row in range(20):
        gradients = torch.autograd.grad(plain(DENSE[row])[0], biases)
        share = sum(
            (bias @ gradient).item() for bias, gradient in zip(biases, gradients, strict=True)
        )
        assert shares[[row]].sum() == pytest.approx(outputs[row] - share, abs=1e-5)


def test_the_summary_takes_only_well_predicted_frames():
    shares = sparse.csr_array([[1.0, 0], [3, 0], [100, 5], [7, 0]])
    means = mean_relevance(np.zeros(4), shares, np.array([0.1, 0.1, 1, np.nan]))
    np.testing.assert_array_equal(means, [2, np.nan])


def test_without_noise_and_dropout_training_takes_the_plain_gradient():
    settings = BotwSettings(noise_variance=0, dropout=0, first_dropout=0)
    learner = BagLearner((ROWS, ONES), (ROWS, None), settings, 0, 1, CPU)
    plain = dense_network(learner.network).eval()
    wanted = 2 * plain(DENSE).detach()
    paper_loss(
        learner.noisy_outputs(ROWS, torch.Generator(), np.random.default_rng(0)), wanted
    ).backward()
    paper_loss(plain(DENSE), wanted).backward()
    for ours, theirs in zip(learner.network.weights, list(plain.parameters())[::2], strict=True):
        assert_close(ours.grad, theirs.grad.T, atol=1e-3 * theirs.grad.abs().max().item(), rtol=0)


def test_dropout_keeps_the_expected_output():
    learner = BagLearner((ROWS, ONES), (ROWS, None), BotwSettings(hidden=(64,)), 0, 1, CPU)
    outputs = learner.noisy_outputs(ROWS[[0] * 20_000], torch.Generator(), np.random.default_rng(0))
    plain = dense_network(learner.network)(DENSE[[0] * 20_000])
    assert_close(torch.std_mean(outputs), torch.std_mean(plain), atol=0.01, rtol=0)


def test_noise_drawn_after_the_layer_has_the_distribution_and_gradient_of_input_noise():
    torch.manual_seed(0)
    count, deviation = 100_000, 0.5
    weight = (torch.randn(30, 4) @ torch.randn(4, 4) / 10).requires_grad_()
    ours = noisy_product(weight, ROWS[[0] * count], deviation, torch.randn(count, 4))
    plain = (DENSE[0] + deviation * torch.randn(count, 30)) @ weight
    assert_close(ours.T.cov(), plain.T.cov(), atol=0.01, rtol=0)
    gradients = [
        torch.autograd.grad(outputs.sum(1).relu().square().mean(), weight)[0]
        for outputs in (ours, plain)
    ]
    assert_close(*gradients, atol=0.03 * gradients[1].abs().max().item(), rtol=0)


def test_the_loss_is_the_papers_and_never_rewards_a_negative_covariance():
    wanted = torch.tensor([[-1.0], [1.0], [torch.nan]])
    assert paper_loss(0.5 * wanted.nan_to_num(), wanted) == (0.25 / 0.5) ** 2
    for gain in torch.tensor([-2.0, -1.0, -0.1, 0.01]).requires_grad_():
        assert torch.autograd.grad(paper_loss(gain * wanted.nan_to_num(), wanted), gain)[0] < 0


def test_half_as_many_zero_rows_are_added():
    features, labels = with_zero_rows(ROWS, ONES, 0.5)
    assert (features.shape, features[200:].nnz, labels.sum(), len(labels)) == (
        (300, 30),
        0,
        200,
        300,
    )


def test_a_run_that_ends_on_the_negative_side_is_refused(talk, workspace, tmp_path):
    track = load_challenge(talk).tracks[0]
    track.labels_of("validation").values[0] *= -1
    with pytest.raises(Refusal, match=r"No epoch had a usable.*arousal"):
        runner.train("botw", track, Options(short=True, seeds=1, epochs=2), workspace, tmp_path)


def test_the_search_tries_every_optimiser_and_keeps_the_best(talk, workspace, tmp_path):
    options = Options(short=True, search=True, seeds=1, epochs=2)
    record = runner.train("botw", load_challenge(talk).tracks[0], options, workspace, tmp_path)
    best, *others = (seed for seed in record["seeds"] if seed["name"].startswith("valence"))
    designs = [record["settings"]["design for valence"], *(trial["name"] for trial in others)]
    assert {design.split()[-1] for design in designs} == {"adam", "adamax", "adagrad", "rmsprop"}
    assert best["chosen"]
    assert best["validation"] > max(trial["validation"] or -1 for trial in others)
    assert record["command"].endswith("--seeds 1 --epochs 2 --short --search")


@pytest.fixture(scope="module")
def explained(talk, workspace, tmp_path_factory):
    out = tmp_path_factory.mktemp("explained")
    runner.train("botw", load_challenge(talk).tracks[0], Options(short=True), workspace, out)
    return out


@pytest.mark.parametrize("word", PLANTED)
def test_relevance_finds_the_planted_words(word, explained):
    dimension, sign = PLANTED[word]
    lists = json.loads((explained / "explanation.json").read_text())["dimensions"][dimension]
    leading = lists["up" if sign > 0 else "down"][: list(PLANTED.values()).count((dimension, sign))]
    (found,) = (entry for entry in leading if entry["word"] == word)
    assert found["relevance"] * sign > 0
    assert found["agreement"] == 1


def test_a_recordings_explanation_matches_its_predictions_and_words(explained, talk):
    track = load_challenge(talk).tracks[0]
    assert json.loads((explained / "explanation.json").read_text())["recordings"] == [
        f"Devel_0{n}" for n in range(1, 5)
    ]
    recording = json.loads((explained / "explanation/3.json").read_text())
    valence = recording["dimensions"]["valence"]
    last = slice(-len(valence["label"]), None)
    np.testing.assert_allclose(
        valence["label"], track.answer_key("validation").values[1, last], rtol=1e-3
    )
    predictions = track.check(explained / "validation.csv", "validation").values
    np.testing.assert_allclose(valence["prediction"], predictions[1, last], rtol=1e-3, atol=1e-6)
    uses = [word for word in recording["words"] if word["word"] == "schrecklich"]
    assert uses
    for use in uses:
        frame = min(round((use["time"] + 1) / 0.1), len(valence["label"]) - 1)
        (run,) = (
            run
            for run in valence["relevance"]["schrecklich"]
            if 0 <= frame - run["first"] < len(run["values"])
        )
        assert run["values"][frame - run["first"]] < 0
        assert use["relevance"]["valence"] < 0
