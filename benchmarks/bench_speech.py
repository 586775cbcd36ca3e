"""The speech encoder in batches against clip by clip. It downloads Whisper small."""

import tempfile
from pathlib import Path

import numpy as np
import torch

from affectboard.demo.bursts import write_bursts
from affectboard_baselines.devices import has_bfloat16
from affectboard_baselines.features.encoders import load_encoder
from affectboard_baselines.features.speech import SpeechEmbeddings, SpeechEncoder, pooled
from affectboard_baselines.media.clips import Clips
from affectboard_baselines.media.decoding import RATE
from affectboard_baselines.systems.pretrained_audio import PretrainedAudioSettings
from affectboard_baselines.workspace import Workspace

from .harness import SHARED, medians, report, report_speedup
from .plain_speech import PlainHeads

CLIPS = 64
CPU = torch.device("cpu")


def encoding(clips: Clips, name: str, repeats: int = 5) -> None:
    """From decoded audio to pooled features, in the precision that a run would use."""
    dtype = torch.bfloat16 if has_bfloat16(CPU) else torch.float32
    features = SpeechEmbeddings(clips, SpeechEncoder(name, lambda: CPU, clips.workspace))
    model, extractor = load_encoder(name, "AutoFeatureExtractor", clips.workspace)
    plain, (shard,) = PlainHeads(model, dtype), clips.shards

    def ours() -> np.ndarray:
        return np.stack(list(features.vectors(shard, lambda: None)))

    def clip_by_clip() -> np.ndarray:
        rows = []
        for place in shard.places:
            wave = clips[place]
            given = extractor(wave, sampling_rate=RATE, padding="longest", return_tensors="pt")
            rows.append(pooled(plain(given[extractor.model_input_names[0]][0]), wave))
        return np.stack(rows)

    found, expected = ours().astype(float), clip_by_clip().astype(float)
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    assert error < (0.03 if has_bfloat16(CPU) else 1e-3), error
    times = medians(ours, clip_by_clip, repeats=repeats, warm_up=False)
    what = f"{name}, a clip in {str(dtype).removeprefix('torch.')}"
    report_speedup(what, *(seconds / len(shard.places) for seconds in times), 1.5)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), SHARED / "corpora/emogator-10/audio"
        report("clips", "from emogator-10" if folder.is_dir() else "synthetic")
        if not folder.is_dir():
            folder = write_bursts(scratch / "made", (CLIPS, 8, 8), (4, 2, 2), 2.2) / "audio/wav"
        clips = Clips(sorted(folder.iterdir())[:CLIPS], Workspace(scratch))
        clips.open_all()
        encoding(clips, PretrainedAudioSettings().encoder)


if __name__ == "__main__":
    main()
