import torch
from sklearn.linear_model import Ridge
from torch.testing import assert_close

from affectboard_baselines.heads.delayed_ridge import fit_delayed_ridge, ridge_estimates


def pieces(features, labels):
    return lambda: zip(features.split(70), labels.split(70), strict=True)


def test_sums_over_pieces_give_scikit_learns_ridge_at_the_delay_that_fits():
    torch.manual_seed(0)
    features, labels = 3 * torch.randn(400, 2, 6) + 50, torch.randn(400, 4, 3)
    labels[:, 2] += features[:, 0, :3] - features[:, 1, 3:]
    labels[300:, :, 0] = torch.nan
    head = fit_delayed_ridge(
        pieces(features[:300], labels[:300]), pieces(features[300:], labels[300:])
    )
    assert head.delay == 2
    standard = (features - features[:300].mean(0)) / features[:300].std(0, correction=0)
    expected = sum(
        layer @ Ridge(6 * head.strength).fit(layer[:300], labels[:300, 2]).coef_.T
        for layer in standard.transpose(0, 1).numpy()
    )
    assert_close(ridge_estimates(features, head.tensors).numpy(), expected, atol=1e-3, rtol=0)
