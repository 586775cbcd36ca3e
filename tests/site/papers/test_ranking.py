"""Rankings that depend on papers, and the paper pack."""

import csv
import io
import shutil
import subprocess
import zipfile

import pytest

from affectboard.challenges.models import Challenge
from affectboard.leaderboards import rebuilding
from affectboard.publishing.paper import figures
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import Conflict
from affectboard.submissions.answers import correct_answers
from tests.support.papers import ask, hand_in
from tests.support.world import api, browser, hours, work


@pytest.fixture
def rivals(world):
    """The team with the better score has no paper."""
    ask(world, paper_deadline=hours(1), limited_phases=["test"])
    silent, writer = world.captain("Silent"), world.captain("Writer")
    world.submit(silent, noise=0.1)
    world.submit(writer, noise=0.9)
    hand_in(world, writer)
    work()
    return silent, writer


def standing(world, **query):
    return [
        (one["name"], one["rank"], one["lacks_paper"])
        for one in world.entries(phase="test", **query)
    ]


ALL_RANKED = [("Silent", 1, False), ("Writer", 2, False)]
LIMITED = [("Silent", None, True), ("Writer", 1, False)]


def test_ranks_are_provisional_until_the_deadline_passes(world, rivals, monkeypatch):
    board = f"{world.page}/tracks/two/leaderboard/"
    assert standing(world) == ALL_RANKED
    assert "These ranks are provisional" in browser().get(board).text

    Challenge.objects.update(paper_deadline=hours(-1))
    monkeypatch.setattr(rebuilding, "_swept_at", -1e9)
    [chore] = rebuilding._stale_boards(["scoring"])
    chore.do()
    assert standing(world) == LIMITED
    for page in (board, f"{world.page}/leaderboard/"):
        assert "no paper, unranked" in browser().get(page).text
    own = world.team(rivals[0]).submissions.get().get_absolute_url()
    assert "only teams that handed in a paper" in browser(rivals[0]).get(own).text
    exported = api(world.organizer).get(f"{world.api}/exports/leaderboards").text
    rows = csv.DictReader(exported.splitlines())
    assert {row["name"] for row in rows if row["lacks_paper"] == "True"} == {"Silent"}

    ask(world, paper_deadline=hours(1))
    assert standing(world) == ALL_RANKED
    ask(world, paper_deadline=hours(-1))
    assert standing(world) == LIMITED
    hand_in(world, rivals[0], at=hours(-2))  # it waited for its turn
    assert standing(world) == ALL_RANKED


def test_a_combined_board_leaves_the_team_unranked_too(world, rivals):
    board = {"slug": "both", "title": "Both", "tracks": ["two", "high"], "combine": "mean_rank"}
    toml = world.folder / "challenge.toml"
    lines = "\n".join(f"{name} = {value!r}" for name, value in board.items())
    toml.write_text(f"{toml.read_text()}\n[[boards]]\n{lines}\n")
    world.reload()
    for user, noise in zip(rivals, (0.1, 0.9), strict=True):
        world.submit(user, track="high", noise=noise)
    ask(world, paper_deadline=hours(-1))
    assert sorted(standing(world, track="both")) == LIMITED
    assert [one["score"] for one in world.entries(track="both") if one["rank"]] == [1]


def test_publishing_early_warns_and_the_ranking_never_moves(world, rivals):
    page = browser(world.organizer).get(f"{world.page}/console/results/").text
    assert "Papers are not due until" in page and "1 team</a>" in page
    publish_results(world.organizer, world.phase())
    assert standing(world) == LIMITED
    hand_in(world, rivals[0])
    ask(world, paper_deadline=hours(5), limited_phases=[])
    with pytest.raises(Conflict, match="published"):
        ask(world, limited_phases=["test"])
    assert standing(world) == LIMITED


def test_the_pack_holds_descriptions_as_text_and_the_files_that_count(
    world, rivals, tmp_path, monkeypatch, require
):
    monkeypatch.setattr(figures, "files", lambda *_: {})  # drawing is slow, and tested elsewhere
    odd = r"=1+1 \input{x} 100% & [a]_#"
    best = world.submit(rivals[1], data := world.file(noise=0.5))
    work()
    ask(world, team_fields=odd.lstrip("="), submission_fields="Outside data")
    hand_in(world, rivals[1], odd, {odd.lstrip("="): "情感 " * 300})
    correct_answers(rivals[1], best, {"Outside data": odd})
    ask(world, paper_deadline=hours(-1))
    work()

    def pack(query=""):
        reply = api(world.organizer).get(f"{world.api}/phases/test/paper{query}")
        archive = zipfile.ZipFile(io.BytesIO(reply.getvalue()))
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}

    files = pack()
    assert b"Silent (no paper, unranked)" in files["two/results.csv"]
    assert b"Only teams that handed in a paper" in files["method.md"]
    row = list(csv.DictReader(files["descriptions.csv"].decode().splitlines()))[1]
    assert row["paper"] == row["submission: Outside data"] == f"'{odd}"
    assert files[f"organizers-only/two/{best.pk}.csv"] == data
    assert sum(name.startswith("organizers-only/two/") for name in files) == 2
    assert not any("organizers-only" in name for name in pack("?predictions=false"))

    require(shutil.which("pdflatex"), "pdflatex")
    text = files["descriptions.tex"].decode()
    (tmp_path / "a.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{text}\\end{{document}}\n"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0, run.stdout[-800:]
