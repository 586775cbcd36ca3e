"""The paper pack's section on the data, its captions, and its long names."""

import io
import re
import shutil
import subprocess
import zipfile

import pytest

from affectboard.publishing.paper import figures
from affectboard.publishing.paper.labels import labels
from affectboard.publishing.paper.tables import Table
from tests.support.glances import bursts_with, make_glances
from tests.support.world import World, api


def pack_of(world):
    reply = api(world.organizer).get(f"{world.api}/phases/test/paper")
    archive = zipfile.ZipFile(io.BytesIO(reply.getvalue()))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_the_pack_describes_the_data_and_says_which_part_it_scores(db, tmp_path, monkeypatch):
    world = World(bursts_with(tmp_path / "challenge", ["type"]))
    assert b"not made yet" in pack_of(world)["type/data-is-missing.txt"]
    make_glances()
    world.phase(private_share=0.5)
    world.submit(world.captain(), track="type")
    world.baseline(track="type")
    below, save = {}, figures.files

    def noting(figure, stem, *more):
        if stem not in ("data-map", "baselines-confusion-validation"):
            figure.savefig = lambda *_, **__: None  # drawing is slow, and test_paper.py does it
        saved = save(figure, stem, *more)
        below[stem] = figure.get_supxlabel()
        return saved

    monkeypatch.setattr(figures, "files", noting)
    pack = pack_of(world)
    assert pack["type/data.csv"].decode().splitlines()[1:3] == [
        "Items,80,40,60,180",
        "Speaker (distinct),8,5,10,n/a",
    ]
    assert below.pop("data-map") == ""
    assert "whole validation split" in below.pop("baselines-confusion-validation")
    assert {"baselines-confusion-test", "ranking", "best-confusion"} < set(below)
    assert set(below.values()) == {"Scored on the private part of the test split."}
    for name in ("results.tex", "fusion.md", "best-recall.tex"):
        assert b"private part of the test split" in pack[f"type/{name}"]


@pytest.mark.parametrize(
    "names",
    [
        ["A" * 50 + "1", "A" * 50 + "2", "A" * 36, "A" * 35 + "…"],
        ["A" * 38 + "x" + "B" * 20, "A" * 38 + "y" + "B" * 20, "A" * 38 + "y" + "B" * 19 + "C"],
        ["情", "晴", "Qing"],
    ],
)
def test_no_two_names_get_the_same_label(names):
    assert len(set(labels(names))) == len(names)
    assert max(map(len, labels(names))) <= 40


def test_a_label_keeps_the_part_in_which_names_differ():
    start = "The Institute of Affective Computing, team "
    assert [text[-4:] for text in labels([f"{start}Ash", f"{start}Oak"])] == [" Ash", " Oak"]


def test_long_names_stay_in_their_column_and_on_their_page(tmp_path, require):
    require(shutil.which("pdflatex"), "pdflatex")
    names = ["W" * 60, "W" * 20, "W" * 27, "情感" * 30, "a_b-" * 15, "Wide " * 12] * 10
    header = ["Rank", "Entry", "M" * 50, *(f"Score {number}" for number in range(9))]
    rows = [[1, name, *[-0.1234] * 10] for name in names]
    table = Table(f"{'W' * 200}: results.", header, rows, naming_columns=2).files("t")["t.tex"]
    (tmp_path / "all.tex").write_text(
        "\\documentclass{article}\\usepackage[margin=15mm]{geometry}\n"
        f"\\begin{{document}}\n{table}\\end{{document}}\n"
    )
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0
    assert re.findall(rb"Overfull.*|Float too large.*", run.stdout) == []
