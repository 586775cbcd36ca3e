"""Timing and reporting, shared by all benchmarks."""

import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


def medians(*jobs: Callable[[], object], repeats: int = 9, warm_up: bool = True) -> list[float]:
    """Each job's median seconds.

    The jobs take turns, so that a busy moment slows them alike. Their order changes, since a job
    is slower or faster by what ran just before it.
    """
    times: list[list[float]] = [[] for _ in jobs]
    turns, order = list(zip(jobs, times, strict=True)), random.Random(0)
    for _ in range(repeats + warm_up):
        order.shuffle(turns)
        for job, taken in turns:
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[warm_up:]) for taken in times]


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def report(what: str, measured: str, target: str = "", met: bool = True) -> None:
    verdict = f"  [target {target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"  {what:<58} {measured}{verdict}", flush=True)


def report_speedup(what: str, ours: float, baseline: float, at_least: float | None = None) -> None:
    ratio = baseline / ours
    measured = f"{duration(ours)} against {duration(baseline)}: {ratio:.1f}x"
    report(what, measured, f"{at_least:g}x" if at_least else "", ratio >= (at_least or 0))
