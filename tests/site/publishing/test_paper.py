"""The download for the summary paper."""

import csv
import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from affectboard.publishing.paper.tables import Table, latex
from tests.support.forms import frame
from tests.support.world import api

NAMES = [r"100% $tars & {co}_#1 ~^\input", "[*Ünï-cødé] «ą» ß|<x>`", "情感 команда 🙂", "=SUM(A1)"]


@pytest.fixture
def pack(world):
    for number, name in enumerate(NAMES):
        user = world.captain(name)
        for track in ("two", "type"):
            world.submit(user, track=track, noise=0.3 + number / 10)
    world.baseline()
    archive = zipfile.ZipFile(
        io.BytesIO(api(world.organizer).get(f"{world.api}/phases/test/paper?fused=3").getvalue())
    )
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_the_paper_pack_holds_tables_figures_significance_and_fusion(world, pack):
    def rows(name):
        return list(csv.reader(pack[name].decode().splitlines()))

    entries = [entry for entry in world.entries() if entry["rank"]]
    assert {row[1] for row in rows("two/results.csv")[1:]} == {
        *NAMES[:3],
        "'=SUM(A1)",
        "eGeMAPS (official baseline)",
    }
    assert (pack["two/ranking.pdf"][:4], pack["type/significance.png"][1:4]) == (b"%PDF", b"PNG")
    assert r"\|\<x\>" in pack["two/results.md"].decode()
    assert "1,000 bootstrap resamples" in pack["method.md"].decode()
    matrix = np.array([row[1:] for row in rows("two/significance.csv")[1:]], dtype=float)
    assert (matrix.shape, set(matrix.diagonal()), (matrix == matrix.T).all()) == ((5, 5), {1}, True)

    best = [world.track().submissions.get(team__name=entry["name"]) for entry in entries[:3]]
    files = [
        b"".join(api(world.organizer).get(f"/api/v1/submissions/{one.pk}/file").streaming_content)
        for one in best
    ]
    mean = sum(frame(data.decode()).set_index("File_ID") for data in files) / 3
    assert float(rows("two/fusion.csv")[3][1]) == pytest.approx(
        world.source.track("two").score(mean, "test").score
    )
    # Two votes always tie or agree.
    assert rows("type/fusion.csv")[1][1] == rows("type/fusion.csv")[2][1]


def test_the_latex_compiles_with_any_team_name(pack, tmp_path, require):
    require(shutil.which("pdflatex"), "pdflatex")
    for name, content in pack.items():
        (tmp_path / "pack" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pack" / name).write_bytes(content)
    every_letter = "\n\n".join(
        latex("".join(map(chr, range(start, start + 32)))) for start in range(32, 0x2800, 32)
    )
    (tmp_path / "pack/two/fusion.tex").write_text(every_letter)
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "tables.tex"],
        cwd=tmp_path / "pack",
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert run.returncode == 0, run.stdout[-800:]


def test_a_wide_table_is_cut_into_parts_that_repeat_the_names():
    header = ["Entry", *(f"Language {number}" for number in range(30))]
    text = Table("Wide", header, [["Ash", *range(100, 130)]]).files("wide")["wide.tex"]
    rows = [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if "Ash" in line]
    assert max(map(len, rows)) <= 8
    assert [int(cell) for row in rows for cell in row[1:]] == list(range(100, 130))
