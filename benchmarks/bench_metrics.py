"""Each metric with its 1,000 resamples, on synthetic data."""

import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rapidstats
from scipy import stats
from sklearn.metrics import f1_score

from affectboard_scoring import load_challenge
from tests.support.scorers import scorer_for

from .harness import duration, medians, report, report_speedup

ITEMS, GROUPS = 20_000, 563
NUMBERS, CLASSES = [f"v{n}" for n in range(10)], [f"c{n}" for n in range(8)]
ORDERED = f'kind = "classification"\nordered = true\nclasses = {CLASSES}'
# For each kind of file: its keys, its targets, the metric to compare with, and the other metrics.
FILES = {
    "numbers": ('kind = "regression"', NUMBERS, "ccc", ["mse", "r2"]),
    "ratings": ('kind = "regression"', ["v0"], "ccc", ["spearman", "kendall"]),
    "classes": (ORDERED, ["class"], "uar", ["kappa", "weighted_f1", "micro_f1"]),
    "labels": ('kind = "multilabel"', NUMBERS, "uar", ["f1", "micro_f1", "weighted_f1", "jaccard"]),
    "scores": (
        'kind = "detection"',
        ["v0"],
        "ccc",
        ["log_loss", "auc", "average_precision", "eer"],
    ),
}


def write_files(folder: Path, items: int, groups: int) -> None:
    """Labels and predictions for each of FILES."""
    random = np.random.default_rng(0)
    truth = random.random((items, len(NUMBERS)))
    guess = 0.4 * truth + 0.6 * random.random(truth.shape)
    ids = [f"clip{n}" for n in range(items)]
    speakers = random.integers(groups, size=items)
    listed = {"id": ids, "split": "test", "speaker": [f"s{n}" for n in speakers]}
    pd.DataFrame(listed).to_csv(folder / "items.csv", index=False)

    def classes(values: np.ndarray) -> np.ndarray:
        return np.take(CLASSES, (values[:, :1] * len(CLASSES)).astype(int))

    tables = {
        "numbers": (truth.round(3), guess.astype("float32")),
        "ratings": (truth[:, :1].round(3), guess[:, :1].astype("float32")),
        "classes": (classes(truth), classes(guess)),
        "labels": ((truth > 0.7).astype(int), (guess > 0.6).astype(int)),
        "scores": ((truth[:, :1] > 0.7).astype(int), guess[:, :1].astype("float32")),
    }
    definition = 'slug = "metrics"\ntitle = "Metrics"\neula = "EULA.md"\n'
    definition += '[data]\nitems = "items.csv"\nid = "id"\ngroup = "speaker"\n'
    for name, (keys, targets, usual, others) in FILES.items():
        for values, ending in zip(tables[name], ("labels", "predictions"), strict=True):
            table = pd.DataFrame(values, index=pd.Index(ids, name="id"), columns=targets)
            table.to_csv(folder / f"{name}-{ending}.csv")
        for metric in (usual, *others):
            definition += f'[[tracks]]\nslug = "{slug(name, metric)}"\n{keys}\n'
            definition += f'labels = "{name}-labels.csv"\nmetrics = ["{metric}"]\n'
    (folder / "EULA.md").write_text("Synthetic data.")
    (folder / "challenge.toml").write_text(definition)


def slug(name: str, metric: str) -> str:
    return f"{name}-{metric.replace('_', '-')}"


def beside_the_usual_metric(folder: Path, repeats: int) -> None:
    """`Track.score(file)`, where only the ranking metric differs."""
    challenge = load_challenge(folder)
    for name, (_, targets, usual, others) in FILES.items():
        path = folder / f"{name}-predictions.csv"
        tracks = [challenge.track(slug(name, metric)) for metric in (usual, *others)]
        jobs = [partial(track.score, path, "test") for track in tracks]
        usual_time, *times = medians(*jobs, repeats=repeats)
        for metric, taken in zip(others, times, strict=True):
            what = f"    {metric} beside {usual}, on {name} in {len(targets)} column(s)"
            measured = f"{duration(taken)}: {taken / usual_time:.2f}x the time"
            if metric in ("auc", "spearman"):  # they have targets of their own
                report(what, measured)
            else:
                report(what, measured, "1.5x at most", taken <= 1.5 * usual_time)


def against_other_bootstraps(items: int, groups: int) -> None:
    """The others' time is that of some resamples, scaled to 1,000."""
    random = np.random.default_rng(0)
    speakers = random.permutation(items) % groups
    truth = random.random(items)
    guess = 0.4 * truth + 0.6 * random.random(items)
    some = 4_000_000 // items

    is_yes = truth > 0.7
    scorer = scorer_for(is_yes[None], speakers, metric="auc", kind="detection")
    bootstrap = rapidstats.Bootstrap(iterations=some, method="percentile", seed=0)
    assert abs(scorer.score(guess[None]) - rapidstats.metrics.roc_auc(is_yes, guess)) < 1e-9
    ours, theirs = medians(
        lambda: scorer.report(guess[None]), lambda: bootstrap.roc_auc(is_yes, guess), repeats=3
    )
    report_speedup("    AUC, against rapidstats' bootstrap", ours, theirs * 1000 / some, 15)

    members = np.split(np.argsort(speakers), np.bincount(speakers).cumsum()[:-1])

    def scipy_loop() -> None:
        for _ in range(some // 5):
            rows = np.concatenate([members[one] for one in random.integers(groups, size=groups)])
            stats.spearmanr(truth[rows], guess[rows])

    scorer = scorer_for(truth[None], speakers, metric="spearman")
    assert abs(scorer.score(guess[None]) - stats.spearmanr(truth, guess).statistic) < 1e-9
    ours, theirs = medians(lambda: scorer.report(guess[None]), scipy_loop, repeats=3)
    report_speedup("    Spearman, against a SciPy loop", ours, theirs * 1000 / (some // 5), 15)


def time_and_memory(job: Callable[[], object]) -> np.ndarray:
    """Processor seconds, and the peak of what Python and NumPy allocate."""
    tracemalloc.start()
    start = time.process_time()
    job()
    taken, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([taken, peak])


def growth(metric: str, kind: str) -> None:
    """Each item is its own group."""

    def cost(items: int, targets: int) -> np.ndarray:
        truth, guess = np.random.default_rng(0).random((2, targets, items))
        labels = truth if kind == "regression" else truth.round()
        guess = guess.round() if kind == "multilabel" else guess
        scorer = scorer_for(labels, np.arange(items), metric=metric, kind=kind)
        return time_and_memory(lambda: scorer.report(guess))

    # NumPy's draws are slower just above a power of two, so the sizes differ by such a power.
    small = cost(5_000, 1)
    for what, large in (("items", cost(40_000, 1)), ("targets", cost(5_000, 8))):
        slower, larger = large / small
        measured = f"{slower:.1f}x the time, {larger:.1f}x the memory"
        report(f"    {metric}, eight times the {what}", measured)


def frames(folder: Path, videos: int = 200, length: int = 5_000) -> None:
    random, header = np.random.default_rng(0), ",".join(f"AU{n}" for n in range(12))
    (folder / "test").mkdir(parents=True)

    def text(values: np.ndarray) -> bytes:
        characters = np.full((length, 24), ord(","), dtype=np.uint8)
        characters[:, 0::2], characters[:, -1] = values + ord("0"), ord("\n")
        return f"{header}\n".encode() + characters.tobytes()

    path = folder / "predictions.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for video in range(videos):
            labels, wrong = random.random((2, length, 12)) < 0.2
            (folder / f"test/video{video}.txt").write_bytes(text(labels))
            archive.writestr(f"video{video}.txt", text(labels ^ wrong))
    (folder / "EULA.md").write_text("Synthetic data.")
    (folder / "challenge.toml").write_text(
        'slug = "frames"\ntitle = "Frames"\neula = "EULA.md"\n[[tracks]]\nslug = "au"\n'
        'kind = "multilabel"\nlabels = "{split}"\ntime = "rows"\nnot_rated = -1\n'
    )

    def script() -> float:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            guesses = pd.concat(pd.read_csv(archive.open(name)) for name in names)
        labels = pd.concat(pd.read_csv(folder / "test" / name) for name in names)
        return np.mean([f1_score(labels[name], guesses[name]) for name in labels])

    def first_call() -> float:
        return load_challenge(folder).track("au").score(path, "test").score

    track = load_challenge(folder).track("au")
    assert abs(track.score(path, "test").score - script()) < 1e-9
    ours, cold = medians(lambda: track.score(path, "test"), first_call, repeats=3, warm_up=False)
    (theirs,) = medians(script, repeats=1, warm_up=False)
    report(f"{videos * length:,} frames by 12 labels, in a zip", duration(ours), "2 s", ours <= 2)
    report_speedup("    with loading the labels, against a scikit-learn script", cold, theirs)


def main(scratch: Path) -> None:
    for times in (1, 10):
        items, groups = ITEMS * times, GROUPS * times
        report(f"{items:,} items in {groups:,} groups", "")
        against_other_bootstraps(items, groups)
        (folder := scratch / str(times)).mkdir()
        write_files(folder, items, groups)
        beside_the_usual_metric(folder, repeats=9 if times == 1 else 3)
    report("5,000 items without groups", "")
    for metric in ("r2", "spearman", "kendall"):
        growth(metric, "regression")
    growth("auc", "detection")
    growth("weighted_f1", "multilabel")
    frames(scratch / "frames")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
