from typing import Any

import msgspec
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from affectboard_scoring.contract.report import AnyFigure

from ..challenges.access import find_challenge, is_organizer
from ..leaderboards.reading import board_for
from ..participation.licences import admission_of
from ..training.handouts import Handouts
from ..training.models import BaselineRun
from ..training.runs import find_run
from ..web.challenge_pages import challenge_page
from ..web.figures import draw
from ..web.licensed_files import send_baseline_file
from ..web.signed_in import SignedInRequest
from .charts import line_chart


@require_safe
def baselines(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    runs = BaselineRun.objects.filter(track__challenge=challenge, current=True).select_related(
        "track__challenge"
    )
    in_order = runs.defer("record", "files").order_by("track__position", "pk")
    systems: dict[str, list[BaselineRun]] = {}
    for run in in_order:
        systems.setdefault(run.system, []).append(run)
    return challenge_page(request, challenge, "training/list.html", systems=systems.values())


def _curves(seeds: list[dict[str, Any]], field: str) -> dict[str, Any] | None:
    lines = [
        (
            [(point["epoch"], point[field]) for point in seed["curve"] if point[field] is not None],
            seed["chosen"],
        )
        for seed in seeds
    ]
    return line_chart(lines, lambda epoch: f"epoch {epoch:g}")


@require_safe
def baseline(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    run = find_run(request.user, slug, pk)
    challenge = run.track.challenge
    organizer = is_organizer(request.user, challenge)
    boards = filter(
        None, (board_for(phase, run.track, organizer) for phase in challenge.phases.all())
    )
    context: dict[str, Any] = {
        "run": run,
        "metric": run.record.get("stand_in") or run.labels.specs[run.track.slug].ranking.title,
        "scores": [(board, entry) for board in boards if (entry := board.of_run(run.pk))],
        "licensed": organizer or admission_of(request.user, challenge).admitted,
        "handouts": Handouts(run, request.user),
        "seconds": sum(run.record["seconds"].values()),
        "explained": "explanation.json" in run.files,
        "validation_chart": _curves(run.record["seeds"], "validation"),
        "loss_chart": _curves(run.record["seeds"], "loss"),
        "had_choice": any(seed["best_epoch"] or not seed["chosen"] for seed in run.record["seeds"]),
        "figures": map(draw, msgspec.convert(run.record.get("figures", []), list[AnyFigure])),
        "settings": sorted(run.record["settings"].items()),
        "command": run.record["command"].replace(" DIR ", f" {challenge.slug} "),
    }
    return challenge_page(request, challenge, "training/run.html", **context)


@require_safe
@login_required
def baseline_file(request: SignedInRequest, slug: str, pk: int, name: str) -> HttpResponseBase:
    return send_baseline_file(request, find_run(request.user, slug, pk), name)
