"""The scorer against the usual script, on synthetic data of A-VB's and AVEC's sizes."""

import ctypes
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import audmetric
import numpy as np
import pandas as pd
import pyarrow as pa

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts
from affectboard.demo.talk import AVEC_RECORDINGS, write_talk
from affectboard_scoring import Predictions, load_challenge
from affectboard_scoring.tables.unpack import unpack
from tests.support.forms import COMMON, frame, saved, zipped

from . import plain_pandas, whole_command
from .harness import SHARED, medians, report, report_speedup


def model_output(track, seed=0):
    """A file as a model's float32 outputs are usually saved."""
    labels = track.answer_key("test").values
    values = 0.6 * labels + 0.4 * np.random.default_rng(seed).random(labels.shape)
    table = frame(Predictions(track.manifest("test"), values).to_csv())
    return saved(table.astype(dict.fromkeys(track.kind.targets, "float32")))


def usual_continuous_script(labels_folder, archive_path):
    with zipfile.ZipFile(archive_path) as archive:
        names = sorted(archive.namelist())
        predictions = pd.concat(
            pd.read_csv(archive.open(name), sep=";", header=None) for name in names
        )
    labels = pd.concat(
        pd.read_csv(labels_folder / Path(name).name, sep=";", header=None) for name in names
    )
    both = labels.merge(predictions, on=[0, 1])
    return np.mean([audmetric.concordance_cc(both[f"{n}_x"], both[f"{n}_y"]) for n in (2, 3, 4)])


def against_script(what, folder, slug, path, script, repeats):
    track = load_challenge(folder).track(slug)
    assert abs(track.score(path, "test").score - script()) < 1e-9
    ours, theirs, cold = medians(
        lambda: track.score(path, "test"),
        script,
        lambda: load_challenge(folder).track(slug).score(path, "test"),
        repeats=repeats,
    )
    report_speedup(what, ours, theirs, 3)
    report_speedup("    a first call, which also loads the labels", cold, theirs)
    growth = float(
        subprocess.check_output([sys.executable, "-m", __spec__.name, folder, slug, path])
    )
    size = sum(len(member.data) for member in unpack(path.read_bytes(), 10**9))
    report(
        "    peak memory above idle",
        f"{growth / size:.1f}x the file's {size / 1e6:.1f} MB",
        "under 5x",
        growth < 5 * size,
    )


def peak_growth(folder, slug, path):
    """Idle is a process that holds the labels and has returned its free memory. Linux only."""

    def kilobytes(field):
        return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])

    track = load_challenge(folder).track(slug)
    track.score(path, "test")
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    idle = kilobytes("VmRSS")
    track.score(path, "test")
    return 1024 * (kilobytes("VmHWM") - idle)


def interval(track, path):
    key, values = track.answer_key("test"), track.check(path).values
    members = [np.flatnonzero(key.groups == group) for group in range(len(key.group_names))]
    random = np.random.default_rng(0)

    def rescore():
        for _ in range(1000):
            drawn = random.integers(len(members), size=len(members))
            rows = np.concatenate([members[group] for group in drawn])
            pairs = zip(key.values, values, strict=True)
            np.mean([audmetric.concordance_cc(y[rows], x[rows]) for y, x in pairs])

    (ours,) = medians(lambda: track.scorer("test").report(values, with_free=True))
    (naive,) = medians(rescore, repeats=1, warm_up=False)
    report_speedup("    all metrics and interval, against 1,000 rescorings", ours, naive, 200)


def untidy_forms(track, path):
    text = path.read_text()
    for name, make in COMMON.items():
        (other := path.with_name("untidy")).write_bytes(make(text))
        untidy, clean = medians(
            lambda: track.score(other, "test"), lambda: track.score(path, "test"), repeats=15
        )
        report(
            f"    {name}",
            f"{untidy / clean:.2f}x the clean file's time",
            "2x at most",
            untidy <= 2 * clean,
        )


def main(scratch):
    path = scratch / "predictions.csv"
    whole_command.compile_as_pip_does()
    for times in (1, 10):
        sizes = [tuple(times * n for n in counts) for counts in (A_VB_CLIPS, A_VB_SPEAKERS)]
        folder = write_bursts(scratch / f"bursts{times}", *sizes, seconds=None)
        for slug in ("high", "culture"):
            track, labels = load_challenge(folder).track(slug), folder / f"labels/{slug}_info.csv"
            path.write_bytes(model_output(track))
            what = f"{sizes[0][2]:,} rows by {len(track.kind.targets)} targets"
            if slug == "high":
                whole_command.against_scripts(what, folder, slug, labels, path)
            script = partial(plain_pandas.score, labels, path)
            against_script(what, folder, slug, path, script, repeats=15 if times == 1 else 3)
            if times == 1 or slug == "high":
                interval(track, path)
            if (times, slug) == (1, "high"):
                untidy_forms(track, path)

    corpora = {"AVEC 2017's size": write_talk(scratch / "talk", AVEC_RECORDINGS, seconds=170)}
    if (real := SHARED / "corpora/emobank-timeline").exists():
        corpora["emobank-timeline"] = real
    for name, folder in corpora.items():
        table = frame(model_output(load_challenge(folder).track("affect")).decode())
        files = {
            f"{one}.csv": saved(
                rows.assign(name=f"'{one}'"), sep=";", header=False, float_format="%.6f"
            )
            for one, rows in table.groupby("name")
        }
        path.write_bytes(zipped(files))
        what = f"continuous, {name}: a zip of {len(table):,} frames"
        script = partial(usual_continuous_script, folder / "labels", path)
        against_script(what, folder, "affect", path, script, repeats=15)

    whole_command.many_classes(scratch)
    whole_command.help_text()


if __name__ == "__main__":
    if sys.argv[1:]:
        print(peak_growth(*sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
