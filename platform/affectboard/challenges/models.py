import secrets
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn, cast

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from affectboard_scoring.contract.splits import TEST, VALIDATION

from ..accounts.models import User
from .specs import StoredTrack
from .zones import zone_named


def new_secret() -> str:
    return secrets.token_urlsafe(24)


class Challenge(models.Model):
    class LicenceMode(models.TextChoices):
        ONLINE = "online", "Sign online"
        APPROVAL = "approval", "Sign online and be approved"
        COUNTERSIGNED = "countersigned", "Upload a countersigned PDF and be approved"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    draft = models.BooleanField(default=False)
    team_size = models.PositiveIntegerField(default=10)
    licence_mode = models.CharField(
        max_length=20, choices=LicenceMode, default=LicenceMode.APPROVAL
    )
    organizers = models.ManyToManyField(User, related_name="organized")
    # The version in force.
    labels = models.ForeignKey("LabelVersion", models.PROTECT, null=True, related_name="+")
    # As last read from the folder; a difference is a console edit.
    loaded = models.JSONField(default=dict)
    secret = models.CharField(max_length=40, default=new_secret)
    boards = models.JSONField(default=list)  # those that combine tracks, as the folder defines them
    paper_deadline = models.DateTimeField(null=True)  # with none, no papers are asked for
    paper_zone = models.CharField(max_length=64, default="UTC")  # in which that was given
    # The labels of what a team must fill in with its paper, and with each submission.
    team_fields = models.JSONField(default=list)
    submission_fields = models.JSONField(default=list)
    # The splits whose inputs no participant gets, since a phase takes or took code on them.
    sealed_splits = models.JSONField(default=list)
    # Grows whenever a cached page could be out of date.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    def takes_papers(self, at: datetime | None = None) -> bool:
        return self.paper_deadline is not None and (at or timezone.now()) <= self.paper_deadline


class LabelVersion(models.Model):
    """One edition of a challenge's data: answer keys, manifests and the participants' copy."""

    class State(models.TextChoices):
        WAITING = "waiting"
        IN_FORCE = "in force"
        REPLACED = "replaced"
        DISCARDED = "discarded"

    LIVE = (State.IN_FORCE, State.WAITING)  # new submissions are scored against these

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="label_versions")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    same_labels = models.BooleanField(default=False)  # it keeps its number: the data is the same
    tracks = models.JSONField()  # read it through `specs`
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    @cached_property
    def specs(self) -> dict[str, StoredTrack]:
        """By the track's slug."""
        return msgspec.convert(self.tracks, dict[str, StoredTrack])

    def withholds(self, split: str) -> bool:
        """Whether participants lack that split's labels."""
        found = [spec.splits[split] for spec in self.specs.values() if split in spec.splits]
        return all(one.withheld for one in found)

    @property
    def title(self) -> str:
        return f"version {self.number}{', with new settings' if self.same_labels else ''}"


class DataFile(models.Model):
    """An archive of the participants' copy."""

    labels = models.ForeignKey(LabelVersion, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    stored = models.CharField(max_length=300)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    # It is handed out once a phase on this split has opened, or once this phase has.
    waits_for_split = models.CharField(max_length=50, blank=True)
    waits_for_phase = models.CharField(max_length=50, blank=True)
    extra = models.BooleanField(default=False)  # the organizer's own files, which no track reads
    shares_with = models.JSONField(default=list)  # other withheld splits that have its inputs

    class Meta:
        ordering = ["pk"]

    def holds_inputs_of(self, split: str) -> bool:
        """For a split whose labels are withheld."""
        return split in self.shares_with or self.is_of(split)

    def is_of(self, split: str) -> bool:
        """Whether it was packed for that withheld split. Others have no archives of their own."""
        if self.extra:
            return False
        if self.waits_for_split:
            return self.waits_for_split == split
        # One that the folder releases in another way has its split only in its name.
        return self.name.endswith(f"-{split}.zip")


class Track(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="tracks")
    slug = models.SlugField()
    title = models.CharField(max_length=200)
    position = models.PositiveIntegerField(default=0)
    published = models.JSONField(default=list)  # figures from papers, shown apart from the entries
    # The system that an organizer has named as the official baseline, if any.
    official_system = models.CharField(max_length=50, blank=True)
    loaded = models.JSONField(default=dict)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "slug"], name="one_track_per_slug")
        ]

    def __str__(self) -> str:
        return self.title


class Phase(models.Model):
    class CapScope(models.TextChoices):
        TRACK = "track", "Each track on its own"
        CHALLENGE = "challenge", "All tracks together"

    class Feedback(models.TextChoices):
        PUBLIC = "public", "A public leaderboard"
        OWN = "own", "Each team sees its own scores only"
        NONE = "none", "No scores until the results are published"

    class Counts(models.TextChoices):
        BEST = "best", "The best entry"
        LAST = "last", "The last entry"
        CHOSEN = "chosen", "The entry that the team chooses"

    class Takes(models.TextChoices):
        FILES = "files", "Prediction files"
        CODE = "code", "Code, which the site runs on inputs that teams never get"

    class PaperRule(models.TextChoices):
        """That only teams with a paper are ranked. Until it is applied, all keep their ranks."""

        NONE = ""
        ANNOUNCED = "announced"
        APPLIED = "applied"  # from the paper deadline, or from publishing

    DATES = ("opens", "closes", "freezes")

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="phases")
    slug = models.SlugField()
    title = models.CharField(max_length=200)
    position = models.PositiveIntegerField(default=0)
    split = models.CharField(max_length=50, default=TEST)
    withholds_labels = models.BooleanField(default=True)  # as the labels in force say of its split
    tracks = models.JSONField(default=list)  # their slugs; with none, it has them all
    opens = models.DateTimeField(null=True)
    closes = models.DateTimeField(null=True)
    cap = models.PositiveIntegerField(null=True)
    daily_cap = models.PositiveIntegerField(null=True)
    cap_scope = models.CharField(max_length=20, choices=CapScope, default=CapScope.TRACK)
    feedback = models.CharField(max_length=20, choices=Feedback, default=Feedback.PUBLIC)
    counts = models.CharField(max_length=20, choices=Counts, default=Counts.BEST)
    private_share = models.FloatField(null=True)
    detailed_scores = models.BooleanField(default=False)  # even where the labels are withheld
    freezes = models.DateTimeField(null=True)
    zones = models.JSONField(default=dict)  # the zone in which each of the dates was given
    post_challenge = models.BooleanField(default=False)
    takes = models.CharField(max_length=20, choices=Takes, default=Takes.FILES)
    shows_run_time = models.BooleanField(default=False)
    paper_rule = models.CharField(max_length=20, choices=PaperRule, default=PaperRule.NONE)
    published_at = models.DateTimeField(null=True)
    # Set on publishing.
    final_labels = models.ForeignKey(LabelVersion, models.PROTECT, null=True, related_name="+")
    loaded = models.JSONField(default=dict)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "slug"], name="one_phase_per_slug")
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def labels_id(self) -> int:
        """The version that this phase's scores come from."""
        return self.final_labels_id or self.challenge.labels_id or 0

    @property
    def labels(self) -> LabelVersion:
        """That version itself, which is read once for this object and its challenge."""
        return cast(LabelVersion, self.final_labels or self.challenge.labels)

    def dates_as_given(self) -> dict[str, datetime]:
        return {
            name: moment.astimezone(zone_named(self.zones.get(name, "UTC")))
            for name in self.DATES
            if (moment := getattr(self, name))
        }

    def has(self, track_slug: str) -> bool:
        return not self.tracks or track_slug in self.tracks

    def own_tracks(self) -> list[Track]:
        return [track for track in self.challenge.tracks.all() if self.has(track.slug)]

    @property
    def takes_code(self) -> bool:
        return self.takes == self.Takes.CODE

    @property
    def on_test_set(self) -> bool:
        """A challenge may have several. Validation labels may be withheld, but decide nothing."""
        return self.split != VALIDATION

    @property
    def awaits_results(self) -> bool:
        """Any sooner, a post-challenge phase would give away hidden scores and extra attempts."""
        return self.post_challenge and any(
            other.on_test_set and not (other.post_challenge or other.published_at)
            for other in self.challenge.phases.all()
        )

    def state(self, at: datetime | None = None, extended_to: datetime | None = None) -> str:
        at = at or timezone.now()
        if self.published_at:
            return "published"
        if (self.opens and at < self.opens) or self.awaits_results:
            return "upcoming"
        return (
            "closed"
            if self.closes and at > max(self.closes, extended_to or self.closes)
            else "open"
        )


class Announcement(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField()
    # Whose teams it is for. With none, it is for everyone.
    track = models.ForeignKey(Track, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]


class AppendOnly(models.QuerySet["LogEntry"]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError("The log is append-only.")

    def delete(self) -> NoReturn:
        raise TypeError("The log is append-only.")


class LogEntry(models.Model):
    """Who did what.

    People stand only in `actor` and `subject`, so that deleting an account unnames them.
    """

    challenge = models.ForeignKey(Challenge, models.PROTECT, related_name="log")
    # None: a command, or the site.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=50)
    subject = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    objects = AppendOnly.as_manager()

    class Meta:
        ordering = ["-pk"]

    def save(self, **kwargs: Any) -> None:
        super().save(force_insert=True, using=kwargs.get("using"))

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The log is append-only.")
