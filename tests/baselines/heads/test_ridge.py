import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from affectboard_baselines.heads.links import LINKS, refitted
from affectboard_baselines.heads.ridge import apply_ridge, rescaling, ridge


@pytest.mark.parametrize("width", [5, 60], ids=["tall", "wide"])
def test_ridge_agrees_with_scikit_learn_and_skips_missing_labels(width):
    torch.manual_seed(0)
    features, wanted = torch.randn(40, width) + 1, torch.randn(40, 2)
    wanted[:10, 1] = torch.nan
    (solution,) = ridge(features, wanted, [2.0]).solutions
    for output, rows in enumerate([slice(None), slice(10, None)]):
        expected = Ridge(2.0 * features[rows].var(0, correction=0).sum().item()).fit(
            features[rows], wanted[rows, output]
        )
        np.testing.assert_allclose(
            solution[:, output], [*expected.coef_, expected.intercept_], atol=1e-4
        )


@pytest.mark.parametrize("width", [5, 60], ids=["tall", "wide"])
def test_a_left_out_estimate_is_that_of_slopes_fitted_without_the_row(width):
    torch.manual_seed(0)
    features = torch.randn(40, width) + 1
    wanted = torch.randn(40, 1)
    importance = torch.rand(40) + 0.1
    (left_out,) = ridge(features, wanted, [0.5], importance).left_out
    penalty = (
        0.5
        * importance.mean().item()
        * features.T.cov(correction=0, aweights=importance).trace().item()
    )
    share = importance / importance.sum()
    centred, level = features - share @ features, (share @ wanted).item()
    for row in range(40):
        others, without = torch.arange(40) != row, Ridge(penalty, fit_intercept=False)
        without.fit(centred[others], wanted[others, 0] - level, importance[others].numpy())
        assert left_out[row].item() == pytest.approx(
            level + without.predict(centred[row, None])[0], abs=1e-4
        )


def test_left_out_estimates_do_not_lean_against_a_rare_class():
    torch.manual_seed(0)
    wanted = torch.eye(2)[(torch.arange(200) < 3).long()]
    features = torch.randn(200, 50) + 0.7 * wanted[:, 1:]
    (left_out,) = ridge(features, wanted, [1_000.0], 1 / (wanted @ wanted.sum(0))).left_out
    assert left_out[:3, 1].min() > left_out[3:, 1].mean()


def test_softmax_finds_the_class_between_two_others_which_ridge_never_picks():
    torch.manual_seed(0)
    # Two fifths, two fifths, and one fifth in the middle.
    codes = torch.arange(1_000) % 5 // 2 * 2 % 3
    features, wanted = (codes + 0.1 * torch.randn(1_000))[:, None], torch.eye(3)[codes]
    (solution,), (left_out,) = ridge(features, wanted, [0.1])
    assert not (apply_ridge(solution, features).argmax(1) == 1).any()
    solution = refitted(solution, LINKS["softmax"], left_out, wanted, torch.ones(1_000))
    assert (apply_ridge(solution, features).argmax(1) == codes).float().mean() > 0.97


@pytest.mark.parametrize("link", ["sigmoid", "softmax"])
def test_a_link_learns_nothing_from_a_missing_label(link):
    outputs = torch.tensor([[0.3, -1.0, 2.0]], requires_grad=True)
    LINKS[link].losses(outputs, torch.tensor([[1.0, torch.nan, 0.0]])).sum().backward()
    assert outputs.grad.sign().tolist() == [[-1, 0, 1]]


def test_rescaling_gives_the_labels_mean_and_spread():
    wanted = torch.tensor([[1.0], [5.0], [torch.nan]])
    assert rescaling(torch.tensor([[0.0], [1.0], [9.0]]), wanted, fully=True).ravel().tolist() == [
        4,
        1,
    ]
