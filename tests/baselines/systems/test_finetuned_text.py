import pytest
import torch

from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_baselines.systems.finetuned_text.network import split_encoder
from affectboard_baselines.workspace import Workspace
from tests.baselines.planted import track_in
from tests.baselines.written import write_texts


def test_texts_laid_end_to_end_give_what_the_whole_encoder_gives(encoders, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    name, texts = encoders["bert"], ["abc", "", "a longer text"]
    network, frozen = split_encoder(name, 1, 3, texts, torch.device("cpu"), Workspace(tmp_path))
    torch.nn.init.normal_(network.head.weight, std=0.1)
    whole, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    means = [whole(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in texts]
    expected = network.head(torch.cat(means)).detach()
    torch.testing.assert_close(network.outputs(frozen, print), expected, atol=0.02, rtol=0)


def test_resumes_with_the_same_result_and_encodes_nothing_twice(encoders, tmp_path):
    folder, seen = write_texts(tmp_path, sizes=(40, 20, 5)), []
    options = Options(encoder=encoders["bert"], rate=0.005)

    def train(out, on_progress):
        workspace = Workspace(tmp_path / "cache", None, on_progress, checkpoint_seconds=0)
        track = track_in(folder, "numbers")
        runner.train("finetuned-text", track, options, workspace, tmp_path / out)
        return (tmp_path / out / "test.csv").read_text()

    def stop_late(progress):
        if progress.stage == "Training" and progress.done > 0.7 * progress.total:
            raise InterruptedError

    unbroken = train("unbroken", lambda progress: None)
    with pytest.raises(InterruptedError):
        train("resumed", stop_late)
    assert train("resumed", seen.append) == unbroken
    assert min(one.done / one.total for one in seen if one.stage == "Training") > 0.6
    assert "Encoding texts" not in {one.stage for one in seen}
