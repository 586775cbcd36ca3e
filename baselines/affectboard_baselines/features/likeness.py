"""Features on which a linear head is kernel regression (the Nyström method)."""

import torch
from torch import Tensor
from torch.nn import functional

from ..workspace import Workspace

MOST_LANDMARKS = 3_072  # with no more training items than this, the kernel is exact
_ROWS_AT_ONCE = 1_024
_JITTER = 1e-3  # landmarks may be the same


def likeness(vectors: Tensor, landmarks: Tensor, workspace: Workspace) -> Tensor:
    """Rows by landmarks. Two rows' product is exp(cosine - 1) of their standardised vectors."""
    landmarks = landmarks.flatten(1).float()
    spread, centre = torch.std_mean(landmarks, 0, correction=0)
    scale = torch.where(spread > 1e-6, 1 / spread, 0)

    def directions(rows: Tensor) -> Tensor:
        return functional.normalize((rows.flatten(1).float() - centre) * scale)

    landmarks = directions(landmarks)
    among = (landmarks @ landmarks.T - 1).exp().double()
    among.diagonal().add_(_JITTER)
    root = torch.linalg.cholesky(among).float()
    features = torch.empty(len(vectors), len(landmarks))
    for first in range(0, len(vectors), _ROWS_AT_ONCE):
        workspace.report("Comparing texts", first, len(vectors))
        rows = slice(first, first + _ROWS_AT_ONCE)
        kernel = (directions(vectors[rows]) @ landmarks.T - 1).exp()
        features[rows] = torch.linalg.solve_triangular(root.T, kernel, upper=True, left=False)
    return features
