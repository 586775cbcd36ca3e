"""`serve`, with its real worker, and the client against it."""

import io
import json
import socket
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.corpora import predictions, small_bursts
from tests.support.forms import frame
from tests.support.running import Site
from tests.support.services import free_port, wait_for

SLUG = "demo-bursts"


def test_a_real_worker_scores_and_forty_files_at_once_leave_five_attempts(site, source):
    site.admin("load_challenge", source.folder)
    (token,), track = site.enrol(SLUG, 1), source.track("high")
    site.serve()
    files = [predictions(track, seed) for seed in range(40)]
    with ThreadPoolExecutor(40) as pool:
        replies = list(pool.map(lambda data: site.submit(token, SLUG, "high", data), files))
    assert sorted(reply.status_code for reply in replies) == [201] * 5 + [409] * 35
    taken = {
        reply.json()["id"]: data
        for reply, data in zip(replies, files, strict=True)
        if reply.is_success
    }
    scores = [site.outcome(token, pk)["score"] for pk in taken]
    assert scores == [round(track.score(data, "test").score, 4) for data in taken.values()]
    wait_for(
        lambda: (
            [(entry["score"], entry["attempts"]) for entry in site.entries(SLUG, "high")]
            == [(max(scores), 5)]
        )
    )

    processes, passing = site.processes(), site.processes("side_jobs")
    lasting = [one for one in processes if one not in passing]
    assert {
        link.laddr.ip
        for one in lasting
        for link in one.net_connections()
        if link.status == "LISTEN"
    } == {"127.0.0.1"}
    assert not any("libtorch" in mapped.path for one in lasting for mapped in one.memory_maps())
    for _ in range(200):  # as when make passes on a signal that its whole group got
        site.supervisor.terminate()
    site.stop()
    assert [one for one in lasting if one.is_running()] == []
    # A passing process was no child of the supervisor, so it is the system that clears it away.
    wait_for(lambda: not any(one.is_running() for one in passing))
    assert "Traceback" not in site.log


@pytest.mark.slow
@pytest.mark.thorough
def test_a_passing_process_makes_the_paper_pack_even_after_it_is_killed(site, source):
    site.admin("load_challenge", source.folder, "--organizer", "chair@example.org")
    token = site.python(
        "from affectboard.accounts.models import User; from affectboard.accounts import tokens\n"
        "print(tokens.issue_token(User.objects.get(), 'test'))"
    )
    (member,) = site.enrol(SLUG, 1)
    sent = site.serve().submit(member, SLUG, "high", predictions(source.track("high")))
    site.outcome(member, sent.json()["id"])
    site.http.timeout = 600

    def at_work():
        passing = site.processes("--queue errands")
        return [one for one in passing if any("matplotlib" in m.path for m in one.memory_maps())]

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(site.get, f"/challenges/{SLUG}/phases/test/paper", token)
        wait_for(at_work, 120)[0].kill()
        pack = zipfile.ZipFile(io.BytesIO(reply.result().content))
    assert f"{SLUG}-test/high/ranking.pdf" in pack.namelist()
    wait_for(lambda: not site.processes("--queue errands"))
    lasting = [one for one in site.processes() if one not in site.processes("side_jobs")]
    assert not any("matplotlib" in m.path for one in lasting for m in one.memory_maps())


def test_nothing_configured_is_safe(tmp_path):
    first, second = (
        Site(tmp_path / name).admin(
            "shell",
            "-v0",
            "-c",
            "from django.conf import settings as s; print(s.DEBUG, s.SECRET_KEY)",
        )
        for name in "ab"
    )
    assert (first.split()[0], first != second, len(first) > 60) == ("False", True, True)
    assert [(tmp_path / path).stat().st_mode & 0o077 for path in ("a", "a/secret-key")] == [0, 0]


def test_children_end_when_the_supervisor_is_killed(site):
    children = site.serve().processes()[1:]
    assert "cannot be used" in site.admin("serve", "--port", site.port, ok=False)
    site.supervisor.kill()
    wait_for(
        lambda: (
            not [
                one for one in children if one.is_running() and one.status() != psutil.STATUS_ZOMBIE
            ]
        )
    )


@pytest.mark.slow
@pytest.mark.thorough
def test_containers_get_workers_of_their_own_only_with_an_engine(tmp_path, sandbox_environment):
    with Site(tmp_path / "without") as site:
        assert "Set AFFECTBOARD_ENGINE" in site.admin("worker", "code", ok=False)
        without = len(site.serve().processes())
    with Site(tmp_path / "with", **sandbox_environment) as site:
        site.serve().wait_until_up("scorers")
        site.wait_until_up("code")
        wait_for(lambda: len(site.processes()) == without + 2)
        assert "WARNING" not in site.log


class Dropper:
    """A proxy that hangs up on the first reply to a submission, and amid the first download."""

    def __init__(self, target):
        self.target, self.port, self.dropped = target, free_port(), []
        self.listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            server = socket.create_connection(("127.0.0.1", self.target))
            for pair in ((client, server), (server, client)):
                threading.Thread(target=self.relay, args=pair, daemon=True).start()

    def relay(self, source, sink):
        try:
            while data := source.recv(4096):
                mark = next(
                    (
                        m
                        for m in (b'"status": "queued"', b"00050.wav")
                        if m in data and m not in self.dropped
                    ),
                    None,
                )
                if mark:
                    self.dropped.append(mark)
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
        except OSError:
            return


@pytest.fixture
def terminal(site, tmp_path):
    def run(*arguments, typed="", code=0):
        command = [Path(sys.executable).with_name("affectboard"), *map(str, arguments)]
        environment = site.environment | {
            "AFFECTBOARD_CONFIG": str(tmp_path / "login.json"),
            "AFFECTBOARD_URL": "",
        }
        done = subprocess.run(
            command, input=typed, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_a_team_takes_part_from_the_terminal_alone_over_a_bad_connection(site, terminal, tmp_path):
    site.admin("load_challenge", small_bursts(tmp_path / "source", seconds=0.05))
    proxy = Dropper(site.serve().port)
    terminal(
        "signup",
        site.url,
        "--name",
        "A Student",
        "--email",
        "student@example.org",
        typed="a long password\n",
    )
    with httpx.Client() as browser:
        browser.get(link := site.mailed_link("student@example.org", "confirm-email"))
        browser.post(link, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    terminal("login", f"127.0.0.1:{proxy.port}", typed="student@example.org\na long password\n")
    assert (tmp_path / "login.json").stat().st_mode & 0o077 == 0
    assert "Sign this challenge's licence first" in terminal("download", SLUG, code=1)
    assert "You are admitted" in terminal("sign", SLUG, typed="A Student\nA Lab\ny\n")
    terminal("team", "create", SLUG, "[bold]Sighs")
    original = tmp_path / "own" / SLUG / "challenge.toml"
    original.parent.mkdir(parents=True)
    original.write_text('eula = "EULA.md"\n')
    assert "would overwrite" in terminal("download", SLUG, "--to", "own", code=1)
    assert original.read_text() == 'eula = "EULA.md"\n'
    for _ in range(2):  # the participants' copy may be overwritten
        assert terminal("download", SLUG).count("SHA-256 verified") == 3
    assert len(list((tmp_path / SLUG / "audio/wav").iterdir())) == 180

    terminal("template", SLUG, "two", "-o", "run.csv")
    assert "120 values are empty" in terminal("submit", SLUG, "two", "run.csv", code=1)
    table = frame((tmp_path / "run.csv").read_text())
    table.assign(Valence=table.index / 60, Arousal=0.5).to_csv(tmp_path / "run.csv")
    assert "add --yes" in terminal("submit", SLUG, "two", "run.csv", code=1)
    offline = json.loads(
        terminal("score", "source", "two", "run.csv", "--split", "test", "--json")
    )["score"]
    sent = terminal("submit", SLUG, "two", "run.csv", "--yes", "-m", "A ramp")
    assert all(text in sent for text in ("Trying again", f"CCC {offline:.4f}", "Attempts left: 4"))
    assert len(proxy.dropped) == 2
    assert [one["description"] for one in json.loads(terminal("submissions", SLUG, "--json"))] == [
        "A ramp"
    ]
    wait_for(lambda: site.entries(SLUG, "two"))
    assert "[bold]Sighs" in terminal("leaderboard", SLUG, "two")
    assert "Spent" in terminal("team", "show", SLUG)
    proxy.listener.close()
