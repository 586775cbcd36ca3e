"""The bag-of-words systems against dense code.

They run on `emobank-timeline`, or else on a synthetic corpus of its size.
"""

import tempfile
import tracemalloc
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import torch

from affectboard.demo.talk import write_talk
from affectboard_baselines import runner
from affectboard_baselines.devices import training_mode
from affectboard_baselines.features.bags import bags, vocabulary_of
from affectboard_baselines.media.timeline import Timeline
from affectboard_baselines.options import Options
from affectboard_baselines.systems.botw.learner import BagLearner
from affectboard_baselines.systems.botw.network import Network
from affectboard_baselines.systems.botw.recipe import TimedBotw
from affectboard_baselines.systems.botw.relevance import relevance
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import load_challenge

from .harness import SHARED, duration, medians, report, report_speedup
from .plain_text import captum_relevance, counted_frame_by_frame, dense_epoch, dense_network

DELAY = 2.0
L2 = 0.01


def synthetic_corpus(folder: Path) -> Path:
    """The demo's conversations, with their few words exchanged for 4,000 of Zipf's frequencies."""
    random, frequencies = np.random.default_rng(0), 1 / np.arange(1, 4_001)
    for file in sorted(
        (write_talk(folder, (71, 36, 34), seconds=140) / "transcriptions").iterdir()
    ):
        lines = [line.rpartition(";") for line in file.read_text("utf-8").splitlines()]
        drawn = (
            random.choice(4_000, len(text.split()), p=frequencies / frequencies.sum())
            for *_, text in lines
        )
        texts = (" ".join(f"w{word}" for word in words) for words in drawn)
        file.write_text(
            "".join(f"{times};'{text}'\n" for (times, *_), text in zip(lines, texts, strict=True))
        )
    return folder


def features(timeline: Timeline, vocabulary: list[str]) -> None:
    assert np.allclose(
        bags(timeline, vocabulary, DELAY).toarray(),
        counted_frame_by_frame(timeline, vocabulary, DELAY),
    )
    times = medians(
        lambda: bags(timeline, vocabulary, DELAY),
        lambda: counted_frame_by_frame(timeline, vocabulary, DELAY),
        repeats=5,
    )
    report_speedup("features of the training split, against a loop over frames", *times, 20)
    cases = {
        "as it is": (timeline, vocabulary),
        "ten times the vocabulary": (
            timeline,
            vocabulary + [f"unused{n}" for n in range(9 * len(vocabulary))],
        ),
        "ten times the frames": (replace(timeline, frames=timeline.frames * 10), vocabulary),
    }
    for name, (grid, words) in cases.items():
        (seconds,) = medians(lambda grid=grid, words=words: bags(grid, words, DELAY))
        tracemalloc.start()
        bags(grid, words, DELAY)
        peak, dense = tracemalloc.get_traced_memory()[1], 4 * grid.rows * len(words)
        tracemalloc.stop()
        report(
            f"  {name}",
            f"{duration(seconds)}, {peak / 1e6:.0f} MB at most; "
            f"dense would be {dense / 1e6:,.0f} MB",
        )


def training(recipe: TimedBotw) -> Network:
    rows = [
        bags(recipe.timeline_of(split), recipe.vocabulary, DELAY)
        for split in ("train", "validation")
    ]
    settings, epochs = recipe.settings, count(1)
    learner = BagLearner(
        (rows[0], recipe.task.training[1, :, None]),
        (rows[1], recipe.groups()[1]),
        settings,
        L2,
        1,
        recipe.device,
    )
    plain, dense = dense_network(learner.network), torch.from_numpy(learner.features.toarray())
    adam = torch.optim.Adam(plain.parameters(), settings.rate, weight_decay=L2)

    def ours() -> None:
        with training_mode():
            learner.train_epoch(next(epochs), [0], lambda share: None)

    times = medians(
        ours, lambda: dense_epoch(plain, adam, dense, learner.wanted, settings.batch), repeats=5
    )
    report_speedup("an epoch of botw, against the dense loop", *times, 5)
    return Network.from_tensors(learner.weights(0))


def explaining(recipe: TimedBotw, network: Network) -> None:
    rows = bags(recipe.timeline_of("validation"), recipe.vocabulary, DELAY)
    plain, dense = dense_network(network), torch.from_numpy(rows.toarray())
    times = medians(
        lambda: relevance(network, rows), lambda: captum_relevance(plain, dense), repeats=5
    )
    report_speedup("relevance of the validation split, against Captum's LRP", *times, 10)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = SHARED / "corpora/emobank-timeline"
        corpus = corpus if corpus.is_dir() else synthetic_corpus(Path(scratch) / "synthetic")
        recipe = runner.recipe_for(
            "botw",
            load_challenge(corpus).tracks[0],
            Options(device="cpu"),
            Workspace(Path(scratch)),
        )
        timeline = recipe.timeline_of("train")
        vocabulary = vocabulary_of(timeline)
        report(
            f"on {corpus.name}",
            f"{timeline.rows:,} training frames, {len(vocabulary):,} words in the vocabulary",
        )
        features(timeline, vocabulary)
        explaining(recipe, training(recipe))


if __name__ == "__main__":
    main()
