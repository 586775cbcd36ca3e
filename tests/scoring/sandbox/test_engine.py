"""Faults of the engine, of the image and of the worker."""

import io
import os
import shlex
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from affectboard_scoring.sandbox import Engine, EngineFault, Limits, Program, Status, make_readable
from affectboard_scoring.sandbox import engine as engine_module
from affectboard_scoring.sandbox.report import Report
from tests.support.services import wait_for


def altered(engine, tmp_path, *changes):
    """An engine that drops or replaces options, as a misconfigured one does."""
    script = tmp_path / "engine.sh"
    cases = "".join(f'{option}*) set -- "$@" {new};; ' for option, new in changes)
    script.write_text(
        f'for word; do shift; case $word in {cases} *) set -- "$@" "$word";; esac; done\n'
        f'exec {engine.command} "$@"'
    )
    return replace(engine, command=f"sh {shlex.quote(str(script))}")


def test_a_missing_engine_or_image_is_our_fault(engine, image):
    with pytest.raises(EngineFault, match="Install Podman or Docker"):
        Engine("no-such-engine").check(image)
    with pytest.raises(EngineFault, match="must be built or pulled on this machine first"):
        engine.check("localhost/no-such-image")


def test_nothing_runs_where_the_engine_ignores_a_limit(engine, image, tmp_path):
    dropped = ["--memory", "--cpus", "--pids-limit", "--user", "--cap-drop", "--security-opt"]
    changes = [(option, "") for option in dropped]
    careless = altered(engine, tmp_path, *changes, ("--read-only", "--read-only --volume=/data"))
    heard = []
    with pytest.raises(EngineFault) as fault:
        careless.run(Program(image, ["echo", "ran"]), tmp_path / "output", heard.append)
    for cause in ("memory", "cores", "processes", "root", "capabilities", "privileges", "/data"):
        assert cause in str(fault.value)
    assert not heard


def test_an_unreadable_input_is_our_fault(run, tmp_path):
    (inputs := tmp_path / "inputs").mkdir(mode=0o700)
    (inputs / "run").write_text("#!/bin/sh\necho ran")
    (inputs / "run").chmod(0o700)
    with pytest.raises(EngineFault, match="cannot read /input"):
        run(["/input/run"], mounts={"/input": inputs})
    make_readable(inputs)
    assert run(["/input/run"], mounts={"/input": inputs}).log == "ran\n"


def test_no_program_runs_without_the_gpu_that_it_was_promised(engine, image, tmp_path):
    with pytest.raises(EngineFault, match="it has no GPU"):
        altered(engine, tmp_path, ("--device", ""), ("--gpus", "")).check(image, gpu=True)


def test_watching_can_stop_a_run(engine, image, tmp_path):
    def watch(text):
        if "begun" in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.run(Program(image, ["sh", "-c", "echo begun; sleep 600"]), tmp_path, watch)
    wait_for(lambda: not engine.containers(), pause=0.3)


def test_an_engine_that_dies_is_our_fault(engine, image, tmp_path):
    def kill_the_engine(_):
        for child in psutil.Process().children():
            if f"--label=affectboard.site={engine.site}" in child.cmdline():
                child.kill()

    with pytest.raises(EngineFault, match="lost a container"):
        engine.run(Program(image, ["sleep", "600"]), tmp_path, kill_the_engine)
    wait_for(lambda: not engine.containers(), pause=0.3)


def test_an_engine_that_hangs_is_our_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(engine_module, "_PATIENCE", 0.2)
    with pytest.raises(EngineFault, match="does not answer"):
        Engine("sh -c 'exec sleep 600'").run(Program("any", ["true"]), tmp_path)


@pytest.mark.parametrize("with_its_children", [False, True])
def test_a_killed_worker_leaves_no_container(engine, image, tmp_path, with_its_children):
    working = (
        "from pathlib import Path; from affectboard_scoring.sandbox import *\n"
        f"{engine!r}.run(Program({image!r}, ['sleep', '600']), Path({str(tmp_path)!r}), print)"
    )
    with subprocess.Popen([sys.executable, "-uc", working], stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        assert (engine.remove_leftovers(), len(engine.containers())) == ([], 1)
        children = psutil.Process(worker.pid).children() if with_its_children else []
        for process in (worker, *children):
            process.kill()
    wait_for(lambda: not engine.containers(), pause=0.3)


def test_only_this_sites_overdue_containers_are_removed(engine, image):
    other = replace(engine, site=f"{engine.site}0")
    names = [f"affectboard-{time.time() - 2:.0f}-{site.site}" for site in (engine, other)]
    for site, name in zip((engine, other), names, strict=True):
        site.ask("create", f"--name={name}", f"--label=affectboard.site={site.site}", image, "true")
    assert (engine.remove_leftovers(), other.remove_leftovers()) == (names[:1], names[1:])
    assert engine.containers() == []


def test_a_forged_report_writes_nothing_outside_and_stops_at_the_limit(tmp_path):
    messages = [("started", "")]
    for name in ("../up", f"{tmp_path}/absolute", "a/../../up", "", "kept", "kept/below"):
        messages += [("file", name), ("data", "x")]
    messages += [("file", "large"), ("data", "x" * 10), ("ended", f"{Status.FINISHED} 1 0")]
    stream = io.BytesIO("".join(f"{kind} {len(text)}\n{text}" for kind, text in messages).encode())
    report = Report(Limits(output=10), tmp_path / "output")
    list(report.read(stream, lambda: None))
    written = {
        os.path.relpath(path, tmp_path): path.read_text()
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    assert (report.ended, written) == (None, {"output/kept": "x", "output/large": ""})
