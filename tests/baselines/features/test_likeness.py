import torch
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler, normalize

from affectboard_baselines.features.likeness import likeness
from affectboard_baselines.workspace import Workspace


def test_products_with_the_landmarks_are_the_gaussian_kernel(tmp_path):
    vectors = torch.randn(30, 2, 8, generator=torch.Generator().manual_seed(0)) * 3 + 5
    vectors[1] = vectors[0]
    features, flat = likeness(vectors, vectors[:20], Workspace(tmp_path)), vectors.flatten(1)
    directions = normalize(StandardScaler().fit(flat[:20]).transform(flat))
    expected = torch.from_numpy(rbf_kernel(directions, directions[:20], gamma=0.5)).float()
    torch.testing.assert_close(features @ features[:20].T, expected, atol=0.01, rtol=0)
