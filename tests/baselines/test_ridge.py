import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from affectboard_baselines.ridge import rescaling, ridge


@pytest.mark.parametrize("width", [5, 60], ids=["tall", "wide"])
def test_ridge_agrees_with_scikit_learn_and_skips_missing_labels(width):
    torch.manual_seed(0)
    features, wanted = torch.randn(40, width) + 1, torch.randn(40, 2)
    wanted[:10, 1] = torch.nan
    (solution,) = ridge(features, wanted, [2.0])
    for output, rows in enumerate([slice(None), slice(10, None)]):
        expected = Ridge(2.0 * features[rows].var(0, correction=0).sum().item()).fit(
            features[rows], wanted[rows, output]
        )
        np.testing.assert_allclose(solution[:, output], [*expected.coef_, expected.intercept_], atol=1e-4)


def test_rescaling_gives_the_labels_mean_and_spread():
    wanted = torch.tensor([[1.0], [5.0], [torch.nan]])
    assert rescaling(torch.tensor([[0.0], [1.0], [9.0]]), wanted, fully=True).ravel().tolist() == [4, 1]
