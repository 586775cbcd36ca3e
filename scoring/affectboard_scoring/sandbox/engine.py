"""Podman or Docker, through its command line."""

import contextlib
import re
import secrets
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from .orders import run_arguments, wardens_order
from .program import Ended, EngineFault, Limits, Program, Status
from .report import Report

_PATIENCE = 120  # seconds for the engine to start a container, and again to hand back its output
_ENGINE_FAILED, _KILLED = 125, 137
_NAME = re.compile(r"affectboard-(\d+)-[0-9a-f]+")  # the number is the time when it is overdue
# Podman's monitor leaves a file named `oom` wherever it was started, unless it cannot.
_NOWHERE = "/proc" if Path("/proc").is_dir() else None


@dataclass(frozen=True)
class Engine:
    """`command` is as in a shell. `site` marks its containers, and `gpus` is as "0,1" or "all"."""

    command: str
    site: str = ""
    gpus: str = "all"

    def run(
        self, program: Program, output: Path, watch: Callable[[str], None] | None = None
    ) -> Ended:
        """If the program finishes, the empty folder `output` gets its plain files from /output.

        `watch` gets what is new in the log, if only "", about four times a second. If it raises,
        the program is stopped.
        """
        output.mkdir(parents=True, exist_ok=True)
        if any(output.iterdir()):
            raise ValueError(f"The folder for the output is not empty: {output}")
        report = Report(program.limits, output)
        try:
            with tempfile.TemporaryFile() as complaints:
                return _Run(self, program, complaints).follow(report, watch or (lambda _: None))
        finally:
            if not report.ended or report.ended.status != Status.FINISHED:
                report.discard_output()

    def check(self, image: str, gpu: bool = False) -> None:
        """Raises `EngineFault` unless a program can run in this image, with all limits in force."""
        program = Program(image, ["python3", "-c", ""], limits=Limits(seconds=60, gpu=gpu))
        with tempfile.TemporaryDirectory() as output:
            ended = self.run(program, Path(output))
        if ended.status != Status.FINISHED:
            raise EngineFault(f"Python does not start in the image {image}: {ended.log}")

    def containers(self) -> list[str]:
        """The names of this site's containers, running or not."""
        mine = f"--filter=label=affectboard.site={self.site or '-'}"
        return self.ask("ps", "--all", mine, "--format={{.Names}}").split()

    def remove_leftovers(self) -> list[str]:
        """Remove and name this site's overdue containers. Other workers' runs are never overdue.

        A container ends by itself when its worker dies. One is left only if the engine died too.
        """
        names = filter(None, map(_NAME.fullmatch, self.containers()))
        overdue = [name[0] for name in names if int(name[1]) < time.time()]
        if overdue:
            self.ask("rm", "--force", "--volumes", *overdue)
        return overdue

    def ask(self, *arguments: str) -> str:
        """What a short command of the engine prints."""
        with self.start(*arguments, errors=subprocess.PIPE) as process:
            try:
                answer, complaint = process.communicate(timeout=_PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
                raise EngineFault(f"The engine `{self.command}` does not answer.") from None
        if process.returncode:
            raise EngineFault(f"The engine `{self.command}` failed: {_last_words(complaint)}")
        return answer.decode(errors="replace")

    def start(self, *arguments: str, errors: IO[bytes] | int) -> "subprocess.Popen[bytes]":
        """A command of the engine, with pipes to and from it."""
        try:
            return subprocess.Popen(
                [*shlex.split(self.command), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=_NOWHERE,
                start_new_session=True,  # it must outlive a killed worker, to clear up
            )
        except (OSError, ValueError) as error:
            raise EngineFault(
                f"The engine `{self.command}` cannot be started: {error}. Install Podman or Docker."
            ) from None

    @cached_property
    def gpu_arguments(self) -> list[str]:
        """Podman before version 5 accepts --gpus and ignores it. It may be installed as docker."""
        if "podman" in self.ask("--version").lower():
            return [f"--device=nvidia.com/gpu={one.strip()}" for one in self.gpus.split(",")]
        return ["--gpus=all" if self.gpus == "all" else f'--gpus="device={self.gpus}"']


class _Run:
    """One container. It lives only as long as the pipe to its standard input is open."""

    def __init__(self, engine: Engine, program: Program, complaints: IO[bytes]) -> None:
        self._engine, self._program, self._complaints = engine, program, complaints
        overdue = time.time() + program.limits.seconds + 3 * _PATIENCE
        self._name = f"affectboard-{overdue:.0f}-{secrets.token_hex(6)}"
        self._process = engine.start(
            *("run", f"--name={self._name}", f"--label=affectboard.site={engine.site or '-'}"),
            *(engine.gpu_arguments if program.limits.gpu else []),
            *run_arguments(program),
            errors=complaints,
        )
        self._to_warden = cast(IO[bytes], self._process.stdin)
        self._from_warden = cast(IO[bytes], self._process.stdout)
        self._began = time.monotonic()
        self._overdue = False
        self._alarm = self._set_alarm(_PATIENCE)

    def follow(self, report: Report, watch: Callable[[str], None]) -> Ended:
        try:
            with contextlib.suppress(BrokenPipeError):  # the engine says why
                self._to_warden.write(wardens_order(self._program))
                self._to_warden.flush()
            for text in report.read(self._from_warden, self._started):
                watch(text)
        finally:
            self._alarm.cancel()
            with contextlib.suppress(BrokenPipeError):
                self._to_warden.close()
            # Removing a container takes longer than starting it, and a verdict need not wait.
            clearing = threading.Thread(target=self._clear_up, daemon=True)
            clearing.start()
        if report.ended:
            return report.ended
        seconds = time.monotonic() - self._began
        clearing.join()
        return Ended(self._status_without_verdict(report), seconds, report.log)

    def _set_alarm(self, seconds: float) -> threading.Timer:
        alarm = threading.Timer(seconds, self._give_up)
        alarm.daemon = True
        alarm.start()
        return alarm

    def _started(self) -> None:
        self._began = time.monotonic()
        self._alarm.cancel()
        self._alarm = self._set_alarm(self._program.limits.seconds + _PATIENCE)

    def _give_up(self) -> None:
        self._overdue = True
        self._process.kill()

    def _clear_up(self) -> None:
        alarm = self._set_alarm(_PATIENCE)
        with self._from_warden:
            while self._from_warden.read(1 << 16):
                pass
        self._process.wait()
        alarm.cancel()
        if self._process.returncode < 0:
            with contextlib.suppress(EngineFault):  # it may be gone, or never have been there
                self._engine.ask("rm", "--force", "--volumes", self._name)

    def _status_without_verdict(self, report: Report) -> Status:
        """The exit code is the warden's or the engine's, and never the program's."""
        code, image = self._process.returncode, self._program.image
        if report.refusal:
            raise EngineFault(
                f"A container of the image {image} is not used, because {report.refusal}. "
                "See “When a container is refused” in docs/sandbox.md."
            )
        self._complaints.seek(0)
        said = "It does not answer." if self._overdue else _last_words(self._complaints.read())
        if not report.started:
            raise EngineFault(
                f"The engine `{self._engine.command}` could not start the image {image}, which "
                f"must be built or pulled on this machine first, and must have python3. {said}"
            )
        if self._overdue:
            return Status.OUT_OF_TIME
        if code < 0 or code == _ENGINE_FAILED:
            raise EngineFault(f"The engine `{self._engine.command}` lost a container. {said}")
        if code != _KILLED:
            return Status.CRASHED
        self._engine.containers()  # this raises if the engine killed it by shutting down
        return Status.OUT_OF_MEMORY


def _last_words(complaint: bytes) -> str:
    return " ".join(complaint.decode(errors="replace").split())[-1000:]
