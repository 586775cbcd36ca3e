from datetime import datetime
from typing import Any, cast
from zoneinfo import available_timezones

from django import forms
from django.utils.html import format_html_join

from affectboard_scoring.contract.splits import TEST

from ..challenges.models import Challenge, Phase, Track
from ..challenges.zones import zone_name, zone_named
from ..web.edits import EditForm
from ..web.forms import text_area

_ZONES = [("UTC", "UTC"), ("AoE", "Anywhere on Earth (UTC-12)")]
_ZONES += [
    (name, name)
    for name in sorted(available_timezones())
    if "/" in name and not name.startswith("Etc/")
]


class _ZoneSelect(forms.Select):
    """Django would render two templates for each of the hundreds of zones."""

    template_name = "parts/long_select.html"

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = forms.Widget.get_context(self, name, value, attrs)
        zones = ((zone, " selected" if zone == value else "", title) for zone, title in _ZONES)
        context["widget"]["options"] = format_html_join(
            "", '<option value="{}"{}>{}</option>', zones
        )
        return context


class InstantWidget(forms.MultiWidget):
    def __init__(self) -> None:
        clock = forms.DateTimeInput(
            {"type": "datetime-local", "step": 1, "aria-label": "Date and time"},
            "%Y-%m-%dT%H:%M:%S",
        )
        super().__init__([clock, _ZoneSelect({"aria-label": "Time zone"})])

    def decompress(self, value: datetime | None) -> list[Any]:
        if value is None:
            return [None, "UTC"]
        zone = zone_name(value)
        return [value.astimezone(zone_named(zone)).replace(tzinfo=None), zone]


class InstantField(forms.MultiValueField):
    """A date and time with the zone that it is meant in."""

    def __init__(self, **options: Any) -> None:
        parts = [forms.CharField(required=False), forms.ChoiceField(choices=_ZONES)]
        super().__init__(parts, widget=InstantWidget, require_all_fields=False, **options)

    def compress(self, parts: list[str]) -> datetime | None:
        if not parts or not parts[0]:
            if self.required:
                raise forms.ValidationError("Give a date and time.")
            return None
        try:
            moment = datetime.fromisoformat(parts[0]).replace(tzinfo=zone_named(parts[1]))
        except ValueError:
            raise forms.ValidationError("Give a date and time, as 2027-03-01 23:59:59.") from None
        if not 2000 <= moment.year <= 2200:
            raise forms.ValidationError("Check the year.")
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise forms.ValidationError(
                "The clocks change at that hour in that zone. Give the time in UTC."
            )
        return moment


class SettingsForm(EditForm):
    title = forms.CharField(max_length=200)
    description = forms.CharField(
        max_length=200_000,
        required=False,
        strip=False,
        widget=text_area(12),
        help_text="Markdown. Under Website, you can edit it with a preview.",
    )
    licence_mode = forms.ChoiceField(
        choices=Challenge.LicenceMode.choices, label="How people are admitted"
    )
    team_size = forms.IntegerField(min_value=1, max_value=1_000_000, label="Most members in a team")
    draft = forms.BooleanField(required=False, label="Draft: only organizers can see the challenge")

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        for track in challenge.tracks.all():
            label = f"Title of the track {track.slug}"
            self.fields[f"track_{track.pk}"] = forms.CharField(max_length=200, label=label)


class PhaseForm(EditForm):
    slug = forms.RegexField(
        r"^[a-z0-9][a-z0-9_-]*$",
        max_length=50,
        help_text="Lower case; used in addresses and the API.",
    )
    title = forms.CharField(max_length=200)
    split = forms.ChoiceField(initial=TEST)
    tracks = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none chosen, it has them all.",
    )
    takes = forms.ChoiceField(
        choices=Phase.Takes.choices,
        required=False,
        label="Teams send",
        help_text="A change holds for every phase on the same withheld split. It is fixed once a "
        "team has submitted.",
    )
    shows_run_time = forms.BooleanField(
        required=False, label="Show roughly how long each team's code ran, also on the leaderboard"
    )
    opens = InstantField(required=False, help_text="Empty: it is open from the start.")
    closes = InstantField(
        required=False, help_text="The last moment at which an upload may end. Empty: no deadline."
    )
    cap = forms.IntegerField(
        min_value=1,
        max_value=1_000_000,
        required=False,
        initial=5,
        label="Attempts per team",
        help_text="Empty: unlimited.",
    )
    daily_cap = forms.IntegerField(
        min_value=1,
        max_value=1_000_000,
        required=False,
        label="Attempts per day",
        help_text="Days are counted in UTC.",
    )
    cap_scope = forms.ChoiceField(choices=Phase.CapScope.choices, label="The caps count")
    feedback = forms.ChoiceField(choices=Phase.Feedback.choices)
    counts = forms.ChoiceField(choices=Phase.Counts.choices, label="What counts for a team")
    private_share = forms.FloatField(
        min_value=0.01,
        max_value=0.99,
        required=False,
        help_text="The share of speakers, such as 0.5, whose score stays hidden and decides the "
        "final ranking. It is fixed once a team has submitted.",
    )
    detailed_scores = forms.BooleanField(
        required=False, label="Show participants every metric and the score of each target"
    )
    freezes = InstantField(
        required=False,
        label="The leaderboard freezes",
        help_text="Later entries appear when the results are published.",
    )
    post_challenge = forms.BooleanField(
        required=False, label="A post-challenge phase: it opens only once the results are published"
    )

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        specs = challenge.labels.specs.values() if challenge.labels else []
        splits = sorted({split for spec in specs for split in spec.splits})
        choices = {
            "split": [(split, split.capitalize()) for split in splits],
            "tracks": [(track.slug, track.title) for track in challenge.tracks.all()],
        }
        for name, offered in choices.items():
            cast(forms.ChoiceField, self.fields[name]).choices = offered

    def clean_takes(self) -> str:
        return self.cleaned_data["takes"] or self.initial.get("takes", Phase.Takes.FILES)


class LicenceForm(EditForm):
    saved_as_shown = ("text",)  # nobody publishes a text that they have not seen

    text = forms.CharField(
        max_length=500_000, strip=False, widget=text_area(16), help_text="Markdown."
    )
    sign_again = forms.BooleanField(
        required=False, label="Everyone must sign again before downloading or submitting"
    )


class RosterForm(forms.Form):
    roster = forms.FileField(
        help_text="A CSV with the columns email, name and team. Newcomers get a mail."
    )


class RulingForm(forms.Form):
    phase = forms.ModelChoiceField(Phase.objects.none(), empty_label=None)
    reason = forms.CharField(max_length=1000, help_text="The team reads it.")

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        phases = challenge.phases.filter(published_at=None).order_by("split", "position")
        self.fields["phase"].queryset = phases  # type: ignore[attr-defined]
        if "track" in self.fields:
            self.fields["track"].queryset = challenge.tracks.all()  # type: ignore[attr-defined]


class AttemptsForm(RulingForm):
    track = forms.ModelChoiceField(Track.objects.none(), required=False, empty_label="Every track")
    attempts = forms.IntegerField(min_value=1, max_value=1000, initial=1, label="Extra attempts")
    field_order = ["phase", "track", "attempts"]


class DeadlineForm(RulingForm):
    closes = InstantField(label="The team's deadline")
    field_order = ["phase", "closes"]

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, challenge=challenge, **options)
        # An extension is most likely meant in the zone of the deadline that it extends.
        last = challenge.phases.exclude(closes=None).order_by("closes").last()
        self.initial["closes"] = [None, last.zones.get("closes", "UTC") if last else "UTC"]


class PaperDeadlineForm(forms.Form):
    closes = InstantField(label="The team's paper deadline")
    reason = forms.CharField(max_length=1000, help_text="The team reads it.")

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["closes"] = [None, challenge.paper_zone]
