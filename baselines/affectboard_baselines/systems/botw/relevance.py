"""LRP-Z: how much each word made of each output."""

import warnings

import numpy as np
import torch
from scipy import sparse

from affectboard_scoring.contract.arrays import Floats

from ...features.bags import Sparse
from .network import Network


@torch.no_grad()
def relevance(network: Network, features: Sparse, output: int = 0) -> tuple[Floats, Sparse]:
    """One output for each row, and its relevance, which is shaped and sparse like the features.

    LRP-Z hands a unit's relevance down in proportion to what each input added to its sum. Per unit
    of that sum, the relevance is then the output's gradient, so nothing need be divided, and a word
    that is absent costs nothing.
    """
    folded = network.folded()
    sums = folded.sums(features)
    per_unit = torch.zeros_like(sums[-1])
    per_unit[:, output] = 1
    for weight, below in zip(folded.weights[:0:-1], sums[-2::-1], strict=True):
        per_unit = torch.ops.aten.threshold_backward(per_unit @ weight.T, below, 0)
    parts = [torch.from_numpy(part) for part in (features.indptr, features.indices, features.data)]
    # torch warns that sparse tensors are in beta.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        present = torch.sparse_csr_tensor(
            parts[0], parts[1], parts[2], features.shape, check_invariants=False
        )
    sampled = torch.sparse.sampled_addmm(present, per_unit, folded.weights[0].T, beta=0)
    gradient = sampled.values().numpy()
    shares = sparse.csr_array(
        (features.data * gradient, features.indices, features.indptr), shape=features.shape
    )
    return sums[-1][:, output].numpy().astype(np.float64), shares


def mean_relevance(outputs: Floats, shares: Sparse, labels: Floats) -> Floats:
    """For each word, over the rows that hold it and whose error is below the mean.

    NaN if there is none.
    """
    errors = np.abs(outputs - labels)
    good = shares[np.flatnonzero(errors < np.nanmean(errors))]
    width = shares.shape[1]
    with np.errstate(invalid="ignore"):
        return np.bincount(good.indices, good.data, width) / np.bincount(
            good.indices, minlength=width
        )
