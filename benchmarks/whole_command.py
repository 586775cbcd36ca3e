"""Whole processes of `affectboard score`, from start to exit, for `bench_scoring`."""

import compileall
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import affectboard_client
import affectboard_scoring
from affectboard_scoring.tables.writing import csv_text

from .harness import duration, medians, report, report_speedup

AFFECTBOARD = Path(sys.executable).with_name("affectboard")
# A child's peak starts at its parent's size, so a small process has to start the command.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
DEFINITION = """
slug = "classes"
title = "Many classes"
eula = "EULA.md"

[data]
items = "labels.csv"
id = "File_ID"
group = "Speaker"

[[tracks]]
slug = "type"
title = "Type"
kind = "classification"
labels = "labels.csv"
targets = ["Type"]
metrics = ["uar"]
"""


def output(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout


def compile_as_pip_does():
    for package in (affectboard_client, affectboard_scoring):
        compileall.compile_dir(package.__path__[0], quiet=1)


def against_scripts(what, folder, slug, labels, predictions):
    """The command gives every metric and the interval; the scripts give the point score."""
    command = [AFFECTBOARD, "score", folder, slug, predictions, "--split", "test"]
    scripts = [
        [sys.executable, Path(__file__).with_name(f"plain_{library}.py"), labels, predictions]
        for library in ("pandas", "polars")
    ]
    score = json.loads(output(*command, "--json"))["score"]
    assert all(abs(score - float(output(*script))) < 1e-9 for script in scripts)
    commands = [command, [*command, "--json"], *scripts]
    plain, as_json, pandas, polars = medians(*(partial(output, *one) for one in commands))
    report_speedup(f"the whole command, {what}, against pandas", plain, pandas, 2)
    report_speedup("    with --json", as_json, pandas, 2)
    report_speedup("    against polars", plain, polars, 1)


def write_classes(folder, classes, items=19_815, speakers=563):
    """A challenge with `items` in each split, and a run that is right about half the time."""
    random = np.random.default_rng(0)
    rows = np.arange(3 * items)
    ids = [f"[{row:05}]" for row in rows]
    splits = np.repeat(["Train", "Val", "Test"], items)
    groups = [f"{split}_{row % speakers}" for split, row in zip(splits, rows, strict=True)]
    names = np.array([f"class_{number}" for number in range(classes)])
    labels = names[random.permutation(rows) % classes]
    guesses = np.where(random.random(len(rows)) < 0.5, labels, random.choice(names, len(rows)))
    folder.mkdir()
    (folder / "challenge.toml").write_text(DEFINITION)
    (folder / "EULA.md").write_text("The data is synthetic.")
    header = ["File_ID", "Split", "Speaker", "Type"]
    (folder / "labels.csv").write_text(csv_text(header, [ids, splits, groups, labels]))
    (folder / "run.csv").write_text(csv_text(["File_ID", "Type"], [ids[-items:], guesses[-items:]]))
    return [AFFECTBOARD, "score", folder, "type", folder / "run.csv", "--split", "test"]


def many_classes(scratch):
    commands = [write_classes(scratch / f"classes{count}", count) for count in (100, 1000)]
    for options in ([], ["--json"]):
        what = " ".join(["1,000 classes against 100", *options])
        few, many = medians(*(partial(output, *one, *options) for one in commands), repeats=5)
        measured = f"{duration(many)} against {duration(few)}: {many / few:.2f}x"
        report(f"{what}, time", measured, "under 2x", many < 2 * few)
        few, many = (int(output(sys.executable, "-c", PEAK, *one, *options)) for one in commands)
        measured = f"{many / 1e3:.0f} MB against {few / 1e3:.0f} MB: {many / few:.2f}x"
        report("    peak memory", measured, "under 2x", many < 2 * few)


def help_text():
    (seconds,) = medians(partial(output, AFFECTBOARD, "--help"))
    report("affectboard --help", duration(seconds), "0.3 s", seconds <= 0.3)
