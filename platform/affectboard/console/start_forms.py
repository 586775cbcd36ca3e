"""The forms of starting a challenge from label tables, and of correcting one."""

from typing import Any

from django import forms
from django.conf import settings

from affectboard_scoring.challenge.starter import choices as chosen
from affectboard_scoring.challenge.starter.choices import Choices, FoundTrack, TrackChoice
from affectboard_scoring.challenge.starter.guesses import slug_of
from affectboard_scoring.contract.splits import IGNORED, TEST, TRAIN, UNLABELLED, VALIDATION

from ..challenges.zones import zone_name, zone_named
from ..drafting.models import Start
from ..loading.models import KeptFolder
from ..runtime.errors import Invalid
from ..runtime.text import clean_line
from ..web.forms import text_area
from .forms import InstantField

_ROLES = {
    chosen.ID: "Id of the item",
    chosen.SPLIT: "Split",
    chosen.LABEL: "Label to predict",
    chosen.GROUP: "Speaker or group",
    chosen.TEXT: "Input that everyone gets",
    chosen.ATTRIBUTE: "Attribute for breakdowns",
    chosen.UNUSED: "Not used",
}
_SPLITS = {
    TRAIN: "Training: labels are given",
    VALIDATION: "Validation: labels are given",
    TEST: "Test: labels are withheld",
    UNLABELLED: "Given without labels",
    IGNORED: "Left out",
}
_MOST_LISTED = 300  # tables; a corpus may have one for each recording
_ABOUT = ("title", "slug", "closes", "terms", "public_labels")


class _SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class _SeveralFilesField(forms.FileField):
    widget = _SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class TablesForm(forms.Form):
    tables = _SeveralFilesField(
        label="Your label tables",
        help_text=(
            "CSV, TSV, xlsx or Parquet, with the test labels. Choose up to "
            f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, or a zip of more; "
            f"{settings.MAX_UPLOAD_MB:,} MB in all."
        ),
    )


class ConfirmForm(forms.Form):
    """Its other fields follow from what was found, and are laid out by the lists below."""

    revision = forms.IntegerField(widget=forms.HiddenInput)
    title = forms.CharField(max_length=200)
    slug = forms.RegexField(
        r"^[a-z0-9]+(-[a-z0-9]+)*$",
        max_length=40,
        required=False,
        label="Address",
        help_text="Such as emotion-2027. Left empty, it is made from the title.",
        error_messages={"invalid": "Use lower-case letters and digits, with hyphens between."},
    )
    closes = InstantField(required=False, label="Deadline for test entries (optional)")
    terms = forms.CharField(
        max_length=200_000,
        widget=text_area(7),
        label="Licence",
        help_text="Participants sign this before they get any data. Markdown.",
    )
    public_labels = forms.BooleanField(
        required=False, label="The test labels are no secret, so ids or texts may give them away"
    )

    def __init__(self, *args: Any, start: Start, **options: Any) -> None:
        choices, self.findings = start.outcome.choices, start.outcome.findings
        initial = {name: getattr(choices, name) for name in _ABOUT if name != "terms"}
        initial |= {"terms": start.terms, "revision": start.revision}
        if choices.slug == slug_of(choices.title, "challenge"):
            initial["slug"] = ""  # so that it goes on following the title
        if choices.closes:
            initial["closes"] = choices.closes.astimezone(zone_named(choices.zone))
        super().__init__(*args, **options)
        self.initial = initial
        if self.is_bound and "create" not in self.data:
            self.fields["title"].required = False
        self.tables = [
            (table, [self._role(at, place, one) for place, one in enumerate(table.columns)])
            for at, table in enumerate(self.findings.tables)
        ]
        self.splits = [
            self._split(at, spelling, split)
            for at, (spelling, split) in enumerate(self.findings.splits.items())
        ]
        self.tracks = [
            (track, self._targets(track), self._names(track), self._ranking(track))
            for track in self.findings.tracks
        ]

    @property
    def about(self) -> list[tuple[forms.BoundField, Any]]:
        """The fixed fields with their errors, as the template of a form takes them."""
        return [(self[name], self[name].errors) for name in _ABOUT]

    def _add(self, name: str, field: forms.Field) -> forms.BoundField:
        self.fields[name] = field
        return self[name]

    def _role(self, table: int, place: int, column: chosen.FoundColumn) -> forms.BoundField:
        field = forms.ChoiceField(choices=_ROLES, initial=column.role, label=column.name)
        field.help_text = ", ".join(column.examples)
        return self._add(f"role-{table}-{place}", field)

    def _split(self, place: int, spelling: str, split: str) -> forms.BoundField:
        offered = _SPLITS | {split: _SPLITS.get(split, "A further test set")}
        field = forms.ChoiceField(choices=offered, initial=split, label=spelling)
        return self._add(f"split-{place}", field)

    def _targets(self, track: FoundTrack) -> forms.BoundField:
        # By position, since a browser may change the white space in a name.
        field = forms.TypedMultipleChoiceField(
            choices=list(enumerate(track.columns)),
            coerce=int,
            initial=[track.columns.index(name) for name in track.chosen.targets],
            required=False,
            label="Targets",
            widget=forms.CheckboxSelectMultiple,
        )
        return self._add(f"targets-{track.key}", field)

    def _names(self, track: FoundTrack) -> list[forms.BoundField]:
        fields = []
        for place, column in enumerate(track.columns if track.unnamed else []):
            name = track.chosen.names.get(column, column)
            field = forms.CharField(max_length=100, initial=name, label=f"Name of {column}")
            fields.append(self._add(f"name-{track.key}-{place}", field))
        return fields

    def _ranking(self, track: FoundTrack) -> forms.BoundField:
        """One list for both, so that no metric can be chosen that its kind does not offer."""
        offered = [
            (kind.capitalize(), [(f"{kind} {name}", f"{title}, {kind}") for name, title in metrics])
            for kind, metrics in track.metrics.items()
        ]
        initial = f"{track.chosen.kind} {track.chosen.metric}"
        field = forms.ChoiceField(choices=offered, initial=initial, label="Metric and kind of task")
        return self._add(f"ranking-{track.key}", field)

    def choices(self) -> Choices:
        """Of a valid form. Raises `Invalid` for choices that contradict each other."""
        values = self.cleaned_data
        title = clean_line(values["title"], "title", required=False)
        choices = Choices(
            title=title,
            slug=values["slug"] or (title and slug_of(title, "challenge")),
            closes=values["closes"],
            zone=zone_name(values["closes"]) if values["closes"] else "UTC",
            public_labels=values["public_labels"],
            splits={str(field.label): values[field.name] for field in self.splits},
        )
        for table, fields in self.tables:
            roles = {str(field.label): values[field.name] for field in fields}
            for role in (chosen.SPLIT, chosen.GROUP):
                if list(roles.values()).count(role) > 1:
                    raise Invalid(f"Only one column of {table.path} can be “{_ROLES[role]}”.")
            choices.roles[table.path] = roles
        for track, targets, names, ranking in self.tracks:
            kind, metric = values[ranking.name].split(" ", 1)
            ticked = [track.columns[place] for place in values[targets.name]]
            typed = (clean_line(values[field.name], "name") for field in names)
            named = dict(zip(track.columns, typed, strict=False))
            choices.tracks[track.key] = TrackChoice(ticked, kind, metric, named)
        return choices


class TrialForm(forms.Form):
    scored_on = forms.ChoiceField(label="Track and split")  # its choices follow below
    file = forms.FileField(
        required=False,
        label="Your own prediction file",
        help_text="Without one, a generated sample is scored.",
    )

    def __init__(self, *args: Any, start: Start, **options: Any) -> None:
        super().__init__(*args, **options)
        self.pairs = start.outcome.scored_splits
        if last := start.outcome.trial:
            self.initial = {"scored_on": f"{last.track} {last.split}"}
        offered = [(f"{track} {split}", f"{track}, {split}") for track, split in self.pairs]
        self.fields["scored_on"] = forms.ChoiceField(choices=offered, label="Track and split")


class CorrectionForm(forms.Form):
    seen = forms.IntegerField(widget=forms.HiddenInput)
    table = forms.FileField(
        label="The corrected table",
        help_text=f"The whole file, with every row; up to {settings.MAX_UPLOAD_MB:,} MB.",
    )
    path = forms.CharField(
        required=False,
        strip=False,
        label="The table that it replaces",
        help_text="Its path in the folder. Left empty, it is the table with the same name.",
    )

    def __init__(self, *args: Any, kept: KeptFolder | None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial = {"seen": kept and kept.pk}
        if kept and len(kept.tables) <= _MOST_LISTED:
            offered = [(path, path) for path in kept.tables]
            if len(offered) > 1:
                offered.insert(0, ("", "The one with the same name"))
            self.fields["path"].widget = forms.Select(choices=offered)
            self.fields["path"].help_text = ""
