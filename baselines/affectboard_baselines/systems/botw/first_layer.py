"""A linear layer on sparse rows, with Gaussian noise on all of its inputs.

Noise E of deviation s on the inputs reaches the outputs as E W, whose rows are Gaussian with
covariance s² WᵀW = s² L Lᵀ. So s Z Lᵀ, with Z as narrow as the layer, has exactly that
distribution. The weights' gradient takes E at its expectation given what was drawn, s Z L⁻¹ Wᵀ,
which leaves it unbiased.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ...features.bags import Sparse

_JITTER = 1e-6  # keeps L defined when the vocabulary is smaller than the layer


def sparse_product(rows: Sparse, weight: Tensor) -> Tensor:
    """`rows @ weight`, for rows in CSR form."""
    indices, offsets, values = (
        torch.from_numpy(a).to(weight.device) for a in (rows.indices, rows.indptr, rows.data)
    )
    return functional.embedding_bag(
        indices,
        weight.detach(),
        offsets,
        mode="sum",
        per_sample_weights=values,
        include_last_offset=True,
    )


def _product(left: Tensor, right: Tensor) -> Tensor:
    """On AMD processors with AVX-512, oneDNN is twice as fast as the library behind `@`."""
    if left.is_cpu and torch.backends.cpu.get_cpu_capability() == "AVX512":
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


class _NoisyProduct(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, weight: Tensor, rows: Sparse, deviation: float, normal: Tensor
    ) -> Tensor:
        gram = _product(weight.T, weight)
        gram.diagonal().add_(_JITTER * gram.trace() + 1e-30)
        root, _ = torch.linalg.cholesky_ex(gram)
        context.saved = weight.detach(), rows, deviation, normal, root
        return sparse_product(rows, weight).add_(_product(normal, root.T), alpha=deviation)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        (gradient,) = gradients
        weight, rows, deviation, normal, root = context.saved
        through_noise = _product(
            weight, torch.linalg.solve_triangular(root.T, _product(normal.T, gradient), upper=True)
        )
        total = sparse_product(rows.T.tocsr(), gradient).add_(through_noise, alpha=deviation)
        return total, None, None, None


def noisy_product(weight: Tensor, rows: Sparse, deviation: float, normal: Tensor) -> Tensor:
    """`(rows + noise) @ weight`. `normal` holds a standard normal value for each output."""
    return _NoisyProduct.apply(weight, rows, deviation, normal)  # type: ignore[no-untyped-call]
