"""Start, follow, stop and choose among baseline runs."""

from typing import Any, cast

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from affectboard_baselines import install_note
from affectboard_baselines.system import System

from ..celery import TRAINING
from ..challenges.access import find_track
from ..challenges.models import Challenge, LabelVersion, Track
from ..runtime.errors import Conflict, Invalid
from ..runtime.models import Heartbeat
from ..training import runs
from ..training.models import BaselineRun
from ..web.challenge_pages import challenge_page
from ..web.forms import accepted, posted
from ..web.signed_in import SignedInRequest
from .access import console, done

# A folder on the server is for its operator to name, with `run_baselines`.
_HUB_NAME = RegexValidator(
    r"^\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?$",
    "Give a model's name on the Hugging Face hub, such as openai/whisper-base.",
)
_AS_IN_RECIPE = "Empty: as in the recipe."


class TrainingForm(forms.Form):
    systems = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    tracks = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    seeds = forms.IntegerField(min_value=1, max_value=20, required=False, help_text=_AS_IN_RECIPE)
    epochs = forms.IntegerField(min_value=1, max_value=500, required=False, help_text=_AS_IN_RECIPE)
    device = forms.ChoiceField(
        required=False,
        choices=[("auto", "A GPU if one works"), ("cpu", "CPU"), ("cuda", "GPU")],
    )
    encoder = forms.CharField(
        max_length=200,
        required=False,
        validators=[_HUB_NAME],
        help_text="For the systems that download a model: its name on the Hugging Face hub, with "
        f"@REVISION to pin one. {_AS_IN_RECIPE}",
    )
    short = forms.BooleanField(
        required=False, label="Short recipes: quicker, weaker, and marked as such"
    )

    def offer(self, systems: list[System], tracks: list[Track]) -> None:
        choices = {
            "systems": [
                (one.name, f"{one.title} (downloads a model)" if one.downloads else one.title)
                for one in systems
            ],
            "tracks": [(track.slug, track.title) for track in tracks],
        }
        for name, offered in choices.items():
            cast(forms.ChoiceField, self.fields[name]).choices = offered
        self.with_encoder = {one.name: one for one in systems if "encoder" in one.settings.names()}
        if not self.with_encoder:
            del self.fields["encoder"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        given["device"] = given.get("device") or "auto"
        given["encoder"] = given.get("encoder") or None
        takers = [
            one for name, one in self.with_encoder.items() if name in given.get("systems", [])
        ]
        reads_audio = {"audio" in one.media for one in takers}
        if given["encoder"] and not takers:
            self.add_error("encoder", "None of the chosen systems takes an encoder.")
        elif given["encoder"] and len(reads_audio) > 1:
            self.add_error("encoder", "One encoder cannot serve audio and text. Start them apart.")
        return given


@console
def training(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    if request.POST.get("choose", "").isdecimal():
        return _choose(request, challenge, int(request.POST["choose"]))
    labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
    tracks = list(challenge.tracks.all())
    systems = {one.name: one for track in tracks for one in runs.suitable_systems(labels, track)}
    initial = {
        "systems": [system for _, system in runs.plan(challenge, [], [])],
        "tracks": [track.slug for track in tracks],
    }
    form = posted(request, TrainingForm, initial=initial)
    form.offer(list(systems.values()), tracks)

    def start(systems: list[str], tracks: list[str], **flags: object) -> None:
        if not (wanted := runs.plan(challenge, systems, tracks)):
            raise Invalid("None of those systems suits those tracks.")
        options = runs.run_options(systems, (), **flags)
        for track, system in wanted:
            runs.request_run(request.user, track, system, options, queue=True)

    if accepted(form, start):
        return _back(request, challenge, "The runs are queued. This page follows them.")
    all_runs = BaselineRun.objects.filter(track__challenge=challenge)
    newest = list(all_runs.select_related("track__challenge").defer("files").order_by("-pk")[:100])
    unclaimed = any(run.due_at and not run.tries for run in newest)
    return challenge_page(
        request,
        challenge,
        "console/training.html",
        form=form,
        runs=[(run, labels.specs[run.track.slug].ranking.title) for run in newest],
        may_be_official={run.system for run in newest if runs.may_be_official(run.system)},
        busy=all_runs.filter(due_at__isnull=False).exists(),
        install_note=install_note(),
        stalled=unclaimed and TRAINING not in Heartbeat.served_queues(),
    )


def _back(request: SignedInRequest, challenge: Challenge, message: str) -> HttpResponse:
    return done(request, message, "console_training", challenge)


def _choose(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    finished = BaselineRun.objects.filter(
        track__challenge=challenge, status=BaselineRun.Status.DONE
    )
    run = get_object_or_404(finished, pk=pk)
    runs.choose_run(request.user, run)
    message = f"{run.title} now stands on the boards of {run.track.title} that are not published."
    return _back(request, challenge, message)


@require_POST
@console
def stop(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    run = get_object_or_404(BaselineRun, pk=pk, track__challenge=challenge)
    if not runs.stop_run(request.user, run):
        run.refresh_from_db(fields=["status"])
        raise Conflict(f"{run.title} had already ended, as “{run.status}”, so nothing was stopped.")
    return _back(request, challenge, f"{run.title} is stopped. You can resume it.")


@require_POST
@console
def resume(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    run = get_object_or_404(BaselineRun, pk=pk, track__challenge=challenge)
    runs.resume_run(request.user, run)
    return _back(request, challenge, f"{run.title} is queued again.")


@require_POST
@console
def official(request: SignedInRequest, challenge: Challenge, track: str) -> HttpResponse:
    found = find_track(challenge, track)
    system = request.POST.get("system", "")
    runs.name_official(request.user, found, system)
    named = system or "The best system from the papers"
    message = f"{named} is the official baseline on the unpublished boards of {found.title}."
    return _back(request, challenge, message)
