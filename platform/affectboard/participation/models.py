from django.db import models
from django.db.models import Q
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge, Phase, Track


class Mailbox(models.Model):
    """A digest of a mailbox that an account has or had. It outlasts the account's deletion."""

    user = models.ForeignKey(User, models.CASCADE, related_name="mailboxes")
    digest = models.CharField(max_length=64, db_index=True)
    # A challenge's slug, if only its organizer's word says that the mailbox is this account's.
    only_in = models.CharField(max_length=50, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "digest", "only_in"], name="one_row_per_mailbox"
            )
        ]


class LicenceVersion(models.Model):
    """The text never changes once it is published."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="licences")
    number = models.PositiveIntegerField()
    text = models.TextField()
    published_at = models.DateTimeField(null=True)  # None while it waits for an organizer
    sign_again = models.BooleanField(default=False)  # signatures of earlier versions stop counting

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "number"], name="one_licence_per_number")
        ]


class Signature(models.Model):
    """A person's newest signature in a challenge is the one that counts."""

    class Method(models.TextChoices):
        ONLINE = "online", "signed online"
        DOCUMENT = "document", "countersigned PDF"
        PAPER = "paper", "on paper, entered by an organizer"

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REFUSED = "refused"
        REVOKED = "revoked"

    TURNED_AWAY = (Status.REFUSED, Status.REVOKED)

    licence = models.ForeignKey(LicenceVersion, models.PROTECT, related_name="signatures")
    user = models.ForeignKey(User, models.PROTECT, related_name="signatures")
    name = models.CharField(max_length=200)
    affiliation = models.CharField(max_length=200, blank=True)
    method = models.CharField(max_length=20, choices=Method)
    document = models.CharField(max_length=300, blank=True)
    document_size = models.PositiveIntegerField(default=0)
    status = models.CharField(max_length=20, choices=Status)
    reason = models.TextField(blank=True)
    newest = models.BooleanField(default=True)
    signed_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]


class Download(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="downloads")
    user = models.ForeignKey(User, models.PROTECT, related_name="downloads")
    name = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    byte_range = models.CharField(max_length=50, blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]


class Team(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    # None once the team is gone and its name is free.
    name_key = models.CharField(max_length=400, null=True)
    # What the name looks like. Twins that were stored before this was checked share one.
    look_key = models.CharField(max_length=400, blank=True, db_index=True)
    # Keys of the names that rosters have used for it, by which they find it after a renaming.
    roster_keys = models.JSONField(default=list)
    captain = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    method = models.CharField(max_length=300, blank=True)
    paper_url = models.CharField(max_length=320, blank=True)
    code_url = models.CharField(max_length=320, blank=True)
    disqualified_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["challenge", "name_key"], name="one_team_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    def members(self) -> models.QuerySet[User]:
        return User.objects.filter(memberships__team=self, memberships__left_at=None).order_by(
            "memberships__pk"
        )


class Membership(models.Model):
    """Kept after leaving, since a person carries the attempts that their team had spent."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    joined_at = models.DateTimeField(default=timezone.now)
    left_at = models.DateTimeField(null=True)
    # The team's newest attempt at the time of leaving.
    last_attempt_id = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "user"], condition=Q(left_at=None), name="one_team_per_person"
            )
        ]


class Invitation(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField(db_index=True)
    # The team takes on attempts that the invitee carries.
    accepts_spent = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["team", "email"], name="one_invitation_per_address")
        ]


class OrganizerInvitation(models.Model):
    """It gives no powers until it is accepted."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="organizer_invitations")
    email = models.EmailField(db_index=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "email"], name="one_organizer_invitation_per_address"
            )
        ]


class MergeOffer(models.Model):
    """`host` offers to take in `guest`."""

    host = models.ForeignKey(Team, models.CASCADE, related_name="offers_made")
    guest = models.ForeignKey(Team, models.CASCADE, related_name="offers_received")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["host", "guest"], name="one_offer_per_pair")]


class Attempt(models.Model):
    """A submission charged to a team: its own, or one carried in by a member or a merge."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="attempts")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="+")
    track = models.ForeignKey(Track, models.PROTECT, related_name="+")
    submission = models.ForeignKey(
        "submissions.Submission", models.PROTECT, related_name="attempts"
    )
    # One more than the highest that was read when the cap was tested, so two racing tests
    # cannot both succeed.
    number = models.PositiveIntegerField()
    carried_from = models.ForeignKey(Team, models.PROTECT, null=True, related_name="+")
    spent_at = models.DateTimeField()
    returned_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "phase", "number"], name="one_attempt_per_number"
            ),
            models.UniqueConstraint(
                fields=["team", "submission"],
                condition=Q(returned_at=None),
                name="one_charge_per_submission",
            ),
        ]


class Ruling(models.Model):
    """An organizer's decision about a team."""

    class Kind(models.TextChoices):
        ATTEMPTS = "attempts"
        DEADLINE = "deadline"
        PAPER_DEADLINE = "paper deadline"
        DISQUALIFIED = "disqualified"
        REINSTATED = "reinstated"
        WITHDRAWN = "withdrawn"
        MEMBER_REMOVED = "member removed"
        MEMBER_ADDED = "member added"

    GRANTS = (Kind.ATTEMPTS, Kind.DEADLINE, Kind.PAPER_DEADLINE)

    team = models.ForeignKey(Team, models.CASCADE, related_name="rulings")
    kind = models.CharField(max_length=20, choices=Kind)
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="rulings")
    # None: every track.
    track = models.ForeignKey(Track, models.CASCADE, null=True, related_name="+")
    attempts = models.PositiveIntegerField(default=0)
    closes = models.DateTimeField(null=True)
    # The grant that this takes back, whose phase, track, attempts and deadline it repeats.
    withdraws = models.OneToOneField("self", models.CASCADE, null=True, related_name="+")
    reason = models.TextField()
    at = models.DateTimeField(default=timezone.now)
