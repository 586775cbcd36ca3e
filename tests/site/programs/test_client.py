"""The commands that send code, against the site and a real engine."""

import contextlib

import httpx
import pytest

from affectboard.programs.models import Run
from affectboard.submissions.models import Submission
from affectboard_client import cli
from tests.support.code_zips import CRASHES, PREDICTS
from tests.support.folders import write_files
from tests.support.programs import run_all
from tests.support.world import api, hours


@pytest.fixture
def run(sandboxed, world, tmp_path, monkeypatch, capsys):
    """A worker takes its turn whenever the command asks the site to wait for a run."""
    client = api(world.captain())

    def relay(_, request):
        if "wait" in request.url.params:
            run_all()
        kind = request.headers.get("Content-Type", "")
        reply = client.generic(request.method, request.url.raw_path.decode(), request.read(), kind)
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)

    def run(command, code=0):
        ended = cli.run(command.replace("SLUG", world.slug).split())
        printed = "".join(capsys.readouterr())
        assert ended == code, printed
        return printed

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", relay)
    monkeypatch.setattr("affectboard_client.uploads.ThreadPoolExecutor", InTurn)
    monkeypatch.setenv("AFFECTBOARD_URL", "http://testserver")
    monkeypatch.setenv("AFFECTBOARD_TOKEN", "relayed")
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"good/run.py": PREDICTS, "bad/run.py": CRASHES, "none/main.py": ""})
    return run


class InTurn(contextlib.nullcontext):
    """The test's database is one thread's."""

    map = map

    def __enter__(self):
        return self


def test_a_folder_is_tried_and_submitted_and_costs_one_attempt(run):
    printed = run("submit SLUG two good -m First")
    assert "is next" in printed and "passed: 10 validation items" in printed
    (sent,) = Submission.objects.all()
    assert f"Submission {sent.pk} (two, test): CCC" in printed and sent.description == "First"
    assert "I hear audio/" in run(f"log SLUG {Run.objects.get(submission=None).pk}")
    assert "Attempts left: 4" in run("submit SLUG two good --no-trial")
    assert "CCC" in run(f"follow {sent.pk}") and Submission.objects.count() == 1


def test_code_that_fails_its_trial_costs_nothing_unless_that_is_skipped(run, world):
    assert "File_ID,audio_path" in run("trial SLUG two bad", code=1)
    assert "Nothing was spent" in run("submit SLUG two bad", code=1)
    assert "no file called run" in run("submit SLUG two none --phase test", code=1)
    assert "one track at a time" in run("submit SLUG good", code=1)
    assert not Submission.objects.exists()
    world.phase("test", closes=hours(0.5))
    printed = run("submit SLUG two bad", code=1)
    assert "too close to wait for a trial" in printed and "The attempt is spent" in printed
    assert "crashed" in printed and "audio_path" not in printed


def test_predictions_still_go_to_a_phase_that_takes_files(run, world, tmp_path):
    (tmp_path / "good/two.csv").write_bytes(world.file(split="validation"))
    assert "(two, validation): CCC" in run("submit SLUG two good --phase validation -y")
