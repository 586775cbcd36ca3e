"""The audio systems against plain loops, on clips of `emogator-10`, or else on synthetic ones."""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
import torch

from affectboard.demo.bursts import write_bursts
from affectboard_baselines.devices import has_bfloat16, one_thread, training_mode
from affectboard_baselines.features.smile import Functionals, smile
from affectboard_baselines.heads.feature_network import FeatureNetworkSettings
from affectboard_baselines.heads.feature_network.learner import StackedSeeds
from affectboard_baselines.heads.objectives import Scores
from affectboard_baselines.media.clips import Clips
from affectboard_baselines.media.decoding import RATE
from affectboard_baselines.systems.end2you import End2YouSettings
from affectboard_baselines.systems.end2you.averaged import AveragedNetwork
from affectboard_baselines.systems.end2you.network import Emo18Lstm, framed
from affectboard_baselines.systems.end2you.recipe import outputs_of
from affectboard_baselines.workspace import Workspace

from .harness import SHARED, duration, medians, report, report_speedup
from .plain_audio import PlainEnd2You, end2you_step, feature_epoch, feature_network

CLIPS = 128
SCORES = Scores([f"target {number}" for number in range(10)], [0] * 10, [1] * 10)


def feature_networks(name: str, inputs: int, rows: int) -> None:
    features, labels, epochs = torch.randn(rows, inputs), torch.rand(rows, 10), count(1)
    stacked = StackedSeeds(
        features, torch.arange(rows), labels, slice(0), SCORES, FeatureNetworkSettings()
    )
    networks = [feature_network(inputs, 10) for _ in range(5)]
    optimisers = [
        torch.optim.Adam(network.parameters(), 1e-3, weight_decay=1e-4) for network in networks
    ]

    def ours() -> None:
        with training_mode():
            stacked.train_epoch(next(epochs), list(range(5)), lambda share: None)

    def plain() -> None:
        for network, adam in zip(networks, optimisers, strict=True):
            feature_epoch(network, adam, features, labels, torch.randperm(rows))

    # The plain loop counts at its best, on all threads or on one: a busy machine slows the former
    # manyfold.
    stacked_step, *plain_steps = (
        s / (5 * rows / 8) for s in medians(ours, plain, one_thread()(plain), repeats=5)
    )
    report_speedup(f"{name}, five seeds, per step and seed", stacked_step, min(plain_steps), 5)


def end2you_training(clips: Clips) -> None:
    batches = [[clips[place] for place in range(first, first + 8)] for first in range(0, 64, 8)]
    labels, plain = torch.rand(8, 10), PlainEnd2You(Emo18Lstm(10))
    adam = torch.optim.Adam(plain.parameters(), 1e-4)
    precisions = [("float32", False, 3)]
    if has_bfloat16(torch.device("cpu")):
        precisions.append(("bfloat16", True, 5))
    networks = [
        AveragedNetwork(Emo18Lstm(10), SCORES.linear().mean_loss, End2YouSettings(), bfloat16)
        for _, bfloat16, _ in precisions
    ]
    jobs = [
        lambda network=network: [network.step(*framed(waves), labels) for waves in batches]
        for network in networks
    ]
    baseline, *times = medians(
        lambda: [end2you_step(plain, adam, b, labels) for b in batches], *jobs, repeats=5
    )
    for (name, _, target), seconds in zip(precisions, times, strict=True):
        report_speedup(
            f"End2You, a training step in {name}",
            seconds / len(batches),
            baseline / len(batches),
            target,
        )


def end2you_prediction(clips: Clips) -> None:
    network = Emo18Lstm(10)
    plain = PlainEnd2You(network).eval()

    @torch.no_grad()
    def plainly() -> torch.Tensor:
        return torch.cat(
            [
                plain([clips[place] for place in range(first, first + 8)])
                for first in range(0, CLIPS, 8)
            ]
        )

    def ours() -> torch.Tensor:
        return outputs_of(network, clips, range(CLIPS), lambda done: None)

    torch.testing.assert_close(ours(), plainly(), atol=1e-3, rtol=0)
    report_speedup(
        f"End2You, predicting {CLIPS} clips in float32", *medians(ours, plainly, repeats=5), 3
    )


def extraction(files: list[Path], scratch: Path, feature_set: str) -> None:
    """Both start from the same 16 kHz WAV files, as A-VB gives them."""
    fresh = (scratch / f"{feature_set}-{number}" for number in count())

    def ours(folder: Path) -> np.ndarray:
        return Functionals(Clips(files, Workspace(folder)), feature_set).matrix()

    def serial() -> np.ndarray:
        return np.concatenate(
            [smile(feature_set).process_file(str(file)).to_numpy() for file in files]
        )

    assert np.array_equal(ours(scratch / "warm"), serial())
    cold, baseline, again = medians(
        lambda: ours(next(fresh)), serial, lambda: ours(scratch / "warm"), repeats=5, warm_up=False
    )
    report_speedup(
        f"{feature_set} of {len(files)} clips, against a serial loop", cold, baseline, 1.8
    )
    report("  the second time", duration(again))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), SHARED / "corpora/emogator-10/audio"
        report("clips", "from emogator-10" if folder.is_dir() else "synthetic")
        if not folder.is_dir():
            folder = (
                write_bursts(scratch / "synthetic", (CLIPS, 8, 8), (4, 2, 2), seconds=2.2)
                / "audio/wav"
            )
        clips = Clips(sorted(folder.iterdir())[:CLIPS], Workspace(scratch))
        clips.open_all()
        files = [scratch / f"{place}.wav" for place in range(CLIPS)]
        for place, file in enumerate(files):
            soundfile.write(file, (clips[place] * 2**15).astype(np.int16), RATE)
        for feature_set in ("eGeMAPSv02", "ComParE_2016"):
            extraction(files, scratch, feature_set)
        feature_networks("eGeMAPS", 88, 1_800)
        feature_networks("ComParE", 6_373, 800)
        end2you_training(clips)
        end2you_prediction(clips)


if __name__ == "__main__":
    main()
