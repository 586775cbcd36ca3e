"""Run an organizer's scorer in a container. Only workers and commands come here."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from django.conf import settings

from affectboard_scoring import Predictions, Report
from affectboard_scoring.contract.spec import ScorerSpec
from affectboard_scoring.sandbox import OUTPUT, Limits, Program, Status, make_readable
from affectboard_scoring.scorer.own.answers import Answer
from affectboard_scoring.scorer.own.reports import own_reports
from affectboard_scoring.scorer.own.trusted import ENVIRONMENT, PROGRAM
from affectboard_scoring.scorer.scorer import Scorer

from ..challenges.specs import StoredTrack
from ..runtime import containers
from ..runtime.scratch import scratch_folder
from ..runtime.staging import staged_archive

FOLDER = "scorer"  # the top one in its archive
_ANSWER = f"{OUTPUT}/answer.json"
_LONGEST_LOG = 5_000


def limits_of(scorer: ScorerSpec, seconds: float) -> Limits:
    # One core, so that NumPy starts no threads for tables that are too small to gain by them.
    return Limits(memory=int(scorer.memory_gb * 2**30), seconds=seconds, cores=1, output=16 << 20)


def reports_in_container(
    slug: str, spec: StoredTrack, scored: Sequence[tuple[Scorer, Predictions]]
) -> list[Report]:
    """One container makes them all. `slug` is the challenge's."""
    assert spec.scorer and spec.scorer_files
    with staged_archive(slug, spec.scorer_files.stored) as files:
        return own_reports(spec, scored, partial(run_in_container, files, spec.scorer))


def run_in_container(files: Path, scorer: ScorerSpec, request: bytes, seconds: float) -> Answer:
    """`files` is the scorer's archive, unpacked. Raises `EngineFault` if the fault is ours."""
    # Loading has made sure that a submission's calls fit. A trial or a fusion has more of them.
    seconds = min(seconds, settings.MAX_MINUTES * 60)
    with scratch_folder() as scratch:
        # The labels lie within a folder that only this user can enter.
        asked, output = scratch / "asked", scratch / "output"
        asked.mkdir()
        (asked / "request.json").write_bytes(request)
        (asked / "program.py").write_bytes(PROGRAM.read_bytes())
        make_readable(asked)
        script = f"/scorer/{PurePosixPath(scorer.file).name}"
        program = Program(
            image=scorer.image,
            command=["python3", "/asked/program.py", script, "/asked/request.json", _ANSWER],
            mounts={"/scorer": files / FOLDER, "/asked": asked},
            limits=limits_of(scorer, seconds),
            environment=ENVIRONMENT,
        )
        ended = containers.run(program, output)
        if (answer_file := output / PurePosixPath(_ANSWER).name).is_file():
            answer = Answer.read(answer_file.read_bytes())
        else:
            answer = Answer(error=_why_no_answer(ended.status, scorer))
    if answer.error and ended.log.strip():
        answer.error += f"\nIt printed:\n{ended.log[-_LONGEST_LOG:]}"
    return answer


def _why_no_answer(status: Status, scorer: ScorerSpec) -> str:
    if status == Status.OUT_OF_TIME:
        return f"It ran out of time. Its key seconds allows {scorer.seconds:g} for each call."
    if status == Status.OUT_OF_MEMORY:
        return f"It ran out of memory. Its key memory_gb allows {scorer.memory_gb:g}."
    if status == Status.TOO_MUCH_OUTPUT:
        return f"It wrote too much into {OUTPUT}."
    return "It ended without a score. Its image needs Python with pandas."
