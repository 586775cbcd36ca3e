import shutil
import string

import pytest
import torch

from affectboard.demo.bursts import write_bursts
from affectboard.demo.talk import PLANTED, write_talk
from affectboard_baselines.workspace import Workspace
from tests.baselines.written import LATIN


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """Tests may run side by side, and torch's threads then wait for one another."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def bursts(tmp_path_factory):
    return write_bursts(tmp_path_factory.mktemp("bursts"), (96, 40, 8), (12, 5, 2), seconds=0.25)


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    return write_talk(tmp_path_factory.mktemp("talk"), (12, 4, 1), seconds=60)


@pytest.fixture
def own_bursts(bursts, tmp_path):
    return shutil.copytree(bursts, tmp_path / "bursts")


@pytest.fixture
def own_talk(talk, tmp_path):
    return shutil.copytree(talk, tmp_path / "talk")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """Shared, so that features are extracted once."""
    return Workspace(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Tiny encoders with random weights, by architecture."""
    import transformers as hf

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("encoders")
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    whisper = hf.WhisperConfig(
        d_model=32,
        encoder_layers=4,
        encoder_attention_heads=2,
        encoder_ffn_dim=32,
        init_std=0.1,
        decoder_layers=1,
        decoder_attention_heads=2,
        decoder_ffn_dim=8,
    )
    waveform = sizes | {
        "conv_dim": [32] * 7,
        "num_conv_pos_embedding_groups": 2,
        "feat_extract_norm": "layer",
    }
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *(word.strip("<>") for word in PLANTED),
        *LATIN.split(),
        *letters,
    ]
    tokenizer = hf.BertTokenizer(
        {token: number for number, token in enumerate(tokens)}, strip_accents=False
    )
    bert = hf.BertConfig(**sizes | {"hidden_size": 64}, vocab_size=len(tokens))
    for name, parts in {
        "whisper": (hf.WhisperModel(whisper), hf.WhisperFeatureExtractor()),
        "wav2vec2": (
            hf.Wav2Vec2Model(hf.Wav2Vec2Config(**waveform)),
            hf.Wav2Vec2FeatureExtractor(),
        ),
        "bert": (hf.BertModel(bert), tokenizer),
        "hubert": (hf.HubertModel(hf.HubertConfig(**waveform)), hf.Wav2Vec2FeatureExtractor()),
        "wavlm": (hf.WavLMModel(hf.WavLMConfig(**waveform)), hf.Wav2Vec2FeatureExtractor()),
    }.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return {path.name: str(path) for path in folder.iterdir()}
