"""Prometheus metrics. They are read from the database, so any web process speaks for the site."""

import socket
from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from ..backups.models import Backup
from ..leaderboards.models import Board
from ..runtime import disk, tallies
from ..runtime.models import Tally, Worker
from ..runtime.sweeps import job_models
from .queues import queues

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Site())
    return generate_latest(registry)


class _Site(Collector):
    def collect(self) -> Iterator[Metric]:
        for part in (_queues, _jobs, _disks, _backups):
            yield from part()


def _gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"affectboard_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _queues() -> Iterator[Metric]:
    found = queues()
    for name, meaning, field in (
        ("queue_waiting_jobs", "Jobs that wait for a worker.", "waiting"),
        ("queue_later_jobs", "Jobs that are being done, or are postponed.", "later"),
        ("queue_longest_wait_seconds", "How long the oldest job has waited.", "longest_wait"),
        ("queue_workers", "Workers that have reported in the last 30 seconds.", "workers"),
    ):
        yield _gauge(name, meaning, "queue", {one.name: getattr(one, field) for one in found})
    stale = Board.objects.filter(built__lt=F("wanted")).count()
    yield GaugeMetricFamily("affectboard_stale_boards", "Boards that wait to be ranked.", stale)


def _jobs() -> Iterator[Metric]:
    # Prometheus keeps the label `job` for itself.
    ended = CounterMetricFamily(
        "affectboard_jobs", "Tries of a job, by how they ended.", labels=["kind", "outcome"]
    )
    durations = HistogramMetricFamily(
        "affectboard_job_seconds", "How long the jobs took that were done.", labels=["kind"]
    )
    counted: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for tally in Tally.objects.all():
        counted[tally.job, tally.outcome].append(tally)
    for kind in (model.__name__ for model in job_models()):
        for outcome in tallies.OUTCOMES:  # zeros too, or the first failure would be no increase
            ended.add_metric([kind, outcome], sum(one.jobs for one in counted[kind, outcome]))
        done = counted[kind, tallies.DONE]
        bounds = {str(ms / 1000): ms for ms in tallies.BOUNDS_MS} | {"+Inf": tallies.LONGER}
        buckets = [
            (bound, sum(one.jobs for one in done if one.within_ms <= ms))
            for bound, ms in bounds.items()
        ]
        durations.add_metric([kind], buckets, sum(one.seconds for one in done))
    yield from (ended, durations)


def _disks() -> Iterator[Metric]:
    free: dict[str, float] = dict(
        Worker.alive().order_by("seen_at").values_list("machine", "disk_free")
    )
    free[socket.gethostname()] = disk.least_free()
    yield _gauge("disk_free_bytes", "Room on the fullest disk of a home.", "machine", free)


def _backups() -> Iterator[Metric]:
    last = Backup.finished().first()
    for name, meaning, value in (
        (
            "timestamp_seconds",
            "The moment that the last verified backup holds, or 0.",
            last.started_at.timestamp() if last else 0,
        ),
        (
            "lost_files",
            "Files that it found the site to have lost.",
            last.lost_files if last else 0,
        ),
        ("failing", "1 if the latest scheduled backup failed.", int(bool(Backup.last_failure()))),
    ):
        yield GaugeMetricFamily(f"affectboard_backup_{name}", meaning, value)
