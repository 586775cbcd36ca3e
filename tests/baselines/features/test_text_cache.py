import torch

from affectboard_baselines.features.sentences import SentenceEncoder
from affectboard_baselines.features.text_cache import TextCache
from affectboard_baselines.workspace import Workspace


def test_each_text_is_encoded_once_unless_its_shard_is_damaged(tmp_path):
    workspace, encoded = Workspace(tmp_path), []

    def encode(texts):
        encoded.extend(texts)
        return (([place], torch.full((1, len(text), 2), 1.0)) for place, text in enumerate(texts))

    def lengths(*texts):
        cache = TextCache("some", workspace.shared, workspace)
        return [len(matrix) for matrix in cache.matrices(texts, encode)]

    assert lengths("a", "bb", "a") == [1, 2, 1]
    assert lengths("ccc", "bb") == [3, 2]
    assert encoded == ["a", "bb", "ccc"]
    for shard in tmp_path.glob("features/*.safetensors"):
        shard.write_bytes(shard.read_bytes()[:-1])
    assert lengths("bb") == lengths("bb") == [2]
    assert encoded[3:] == ["bb"]


def test_a_texts_vectors_do_not_depend_on_the_other_texts(encoders, tmp_path):
    texts = ["ab", "", "cd", "a much longer text"]
    together = SentenceEncoder(encoders["bert"], "cpu", Workspace(tmp_path / "a")).vectors(texts)
    alone = SentenceEncoder(encoders["bert"], "cpu", Workspace(tmp_path / "b"))
    torch.testing.assert_close(
        together, torch.cat([alone.vectors([text]) for text in texts]), atol=0.02, rtol=0
    )
