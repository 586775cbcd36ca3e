"""Teams' code: the queue, the logs, runs on a new test set, and the inputs that are kept back."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from affectboard_scoring.contract.problems import counted

from ..challenges import seals
from ..challenges.models import Challenge, Phase
from ..programs import again, outcomes, reading, turns
from ..programs.models import Code, Run
from ..runtime.errors import Denied
from ..runtime.models import Heartbeat
from ..web.challenge_pages import challenge_page
from ..web.forms import posted
from ..web.paging import page_of
from ..web.signed_in import SignedInRequest
from .access import console, done


class AgainForm(forms.Form):
    source = forms.ModelChoiceField(
        Phase.objects.none(), empty_label=None, label="The counting entries of"
    )
    target = forms.ModelChoiceField(
        Phase.objects.none(), empty_label=None, label="Run and rank them in"
    )

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        phases = challenge.phases.filter(takes=Phase.Takes.CODE)
        for field in self.fields.values():
            cast("forms.ModelChoiceField[Phase]", field).queryset = phases
        self.initial["target"] = phases.last()


@console
def code(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, AgainForm, challenge=challenge)
    if form.is_valid():
        try:
            started = again.run_counting_entries(request.user, **form.cleaned_data)
        except Denied as denied:
            form.add_error(None, str(denied))
        else:
            if started:
                messages.success(request, f"{counted(started, 'run is', 'runs are')} queued.")
            else:
                messages.info(request, "No counting entry is missing there, so none was queued.")
            return redirect("console_code", challenge.slug)
    phases = [phase for phase in challenge.phases.all() if phase.takes_code]
    runs = Run.objects.filter(phase__challenge=challenge)
    listed = runs.select_related("code__team", "track", "phase").defer("log").order_by("-pk")
    page = page_of(request, listed)
    places = turns.places_in_line(list(page))
    unfinished = dict(runs.exclude(due_at=None).values_list("on_queue").annotate(Count("pk")))
    zips = Code.objects.filter(team__challenge=challenge)
    return challenge_page(
        request,
        challenge,
        "programs/console.html",
        form=form,
        phases=phases,
        several_splits=len({phase.split for phase in phases}) > 1,
        page=page,
        rows=[(run, places.get(run.pk)) for run in page],
        unfinished=sum(unfinished.values()),
        unserved=sorted(unfinished.keys() - Heartbeat.served_queues()),
        zips=zips.aggregate(count=Count("pk"), size=Sum("size", default=0)),
        batches=[(phase, found) for phase in phases if (found := again.progress(phase))["total"]],
        seals=[(split, seals.why_sealed(challenge, split)) for split in challenge.sealed_splits],
        warnings=seals.seal_warnings(challenge),
    )


@require_safe
@console
def run(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    found = get_object_or_404(Run, pk=pk, phase__challenge=challenge)
    details = reading.details_of(found, organizer=True)
    return challenge_page(
        request, challenge, "programs/console_run.html", run=found, details=details
    )


@require_POST
@console
def stop(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    outcomes.stop_run(request.user, get_object_or_404(Run, pk=pk, phase__challenge=challenge))
    return done(request, "The run is stopped, and cost no attempt.", "console_code", challenge)


@require_POST
@console
def release(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    split = request.POST.get("split", "")
    seals.lift_seal(request.user, challenge, split)
    said = f"Participants now get the {split} inputs, once a phase on that split has opened."
    return done(request, said, "console_code", challenge)
