from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from ..celery import TRAINING
from ..challenges.models import Challenge, LabelVersion
from ..runtime.errors import Invalid
from ..runtime.models import Heartbeat
from ..training.models import BaselineRun
from ..training.runs import choose_run, plan, request_run, run_options, stop_run, suitable_systems
from ..web.challenge_pages import challenge_page
from ..web.forms import accepted, posted
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import TrainingForm


@console
def training(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
    tracks = list(challenge.tracks.all())
    systems = {
        system.name: system for track in tracks for system in suitable_systems(labels, track)
    }
    if request.POST.get("choose", "").isdecimal():
        return _choose(request, challenge, int(request.POST["choose"]))
    initial = {
        "systems": [name for name in systems if systems[name].paper],
        "tracks": [track.slug for track in tracks],
    }
    form = posted(request, TrainingForm, initial=initial)
    form.fields["systems"].choices = [
        (
            name,
            f"{one.title} (downloads a model)" if "encoder" in one.settings.names() else one.title,
        )
        for name, one in systems.items()
    ]
    form.fields["tracks"].choices = [(track.slug, track.title) for track in tracks]

    def start(systems: list[str], tracks: list[str], **options: object) -> None:
        if not (wanted := plan(challenge, systems, tracks)):
            raise Invalid("None of those systems suits those tracks.")
        for track, system in wanted:
            request_run(
                request.user, track, system, run_options([system], (), **options), queue=True
            )

    if accepted(form, start):
        return done(
            request, "The runs are queued. This page follows them.", "console_training", challenge
        )
    runs = list(
        BaselineRun.objects.filter(track__challenge=challenge)
        .select_related("track__challenge")
        .defer("files")
        .order_by("-pk")[:100]
    )
    return challenge_page(
        request,
        challenge,
        "console/training.html",
        form=form if systems else None,
        runs=runs,
        busy=any(run.due_at for run in runs),
        stalled=any(run.due_at and not run.tries for run in runs)
        and TRAINING not in Heartbeat.served_queues(),
    )


def _choose(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    finished = BaselineRun.objects.filter(
        track__challenge=challenge, status=BaselineRun.Status.DONE
    )
    run = get_object_or_404(finished, pk=pk)
    choose_run(request.user, run)
    message = f"{run.title} now stands on the boards of {run.track.title} that are not published."
    return done(request, message, "console_training", challenge)


@require_POST
@console
def stop(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    stop_run(request.user, get_object_or_404(BaselineRun, pk=pk, track__challenge=challenge))
    return done(
        request, "The run is stopped. Starting it again resumes it.", "console_training", challenge
    )
