"""Give back the attempts of files that could not be scored, and say what to do next."""

from django.db.models import QuerySet
from django.urls import reverse

from affectboard_scoring import Refusal
from affectboard_scoring.contract.problems import counted, listed

from ..challenges.changes import log, notify
from ..challenges.models import Challenge
from ..participation.ledger import give_back
from ..participation.models import Team
from .models import Evaluation, Status, Submission


def is_outdated(refusal: Refusal) -> bool:
    """Whether the track has changed so that the file no longer fits it."""
    return refusal.problems[0].code == "outdated"


def fail(challenge: Challenge, evaluations: QuerySet[Evaluation]) -> None:
    """The team is not at fault, so each attempt goes back. Call it under the challenge's lock."""
    outdated = []
    for evaluation in evaluations.select_related("submission__team", "submission__track"):
        if evaluation.outdated:
            _take_back(challenge, evaluation.submission)
            outdated.append(evaluation.submission)
        else:
            fail_by_our_fault(challenge, evaluation.submission)
    if outdated:
        _ask_for_new_files(challenge, outdated)


def _take_back(challenge: Challenge, submission: Submission) -> None:
    Submission.objects.filter(pk=submission.pk).update(status=Status.FAILED, chosen=False)
    give_back(submission.pk)
    detail = f"number {submission.pk}; {_cost(submission).lower()}"
    log(challenge, None, "could not score a submission", detail)


def _cost(submission: Submission) -> str:
    return "It cost no attempt" if submission.run_again else "The attempt was given back"


def _tell_organizers(challenge: Challenge, subject: str, text: str) -> None:
    console = f"{reverse('console_submissions', args=[challenge.slug])}?status=failed"
    notify(challenge, challenge.organizers.all(), subject, text, console)


def fail_by_our_fault(challenge: Challenge, submission: Submission) -> None:
    """Under the challenge's lock."""
    _take_back(challenge, submission)
    subject = f"Submission {submission.pk} could not be scored"
    _tell_organizers(challenge, subject, f"{_cost(submission)}. Its page has the cause.")
    if submission.user:
        text = (
            f"The fault is ours, and {_cost(submission).lower()}. "
            "The submission keeps its time and can be scored later."
        )
        notify(challenge, [submission.user], subject, text, submission.get_absolute_url())


def _ask_for_new_files(challenge: Challenge, outdated: list[Submission]) -> None:
    """One mail for each person, since one correction may outdate every entry."""
    by_team: dict[Team, list[Submission]] = {}
    for submission in sorted(outdated, key=lambda one: one.pk):
        if submission.team:
            by_team.setdefault(submission.team, []).append(submission)
    for team, own in by_team.items():
        names = listed(f"No. {one.pk} ({one.track.slug})" for one in own)
        text = (
            "The organizers have corrected the data, and these submissions no longer fit it: "
            f"{names}. They do not count, and their attempts were given back.\n\n"
            "Download the data and the template again, and send a new file. "
            "If the phase has closed, ask the organizers to extend your deadline."
        )
        page = reverse("submissions", args=[challenge.slug])
        notify(challenge, team.members(), "Please send a new file", text, page)
    _tell_organizers(
        challenge,
        f"{counted(len(outdated), 'entry does', 'entries do')} not fit the corrected data",
        "Teams have their attempts back, and are asked for new files. If a phase has closed, "
        "they need a later deadline. A baseline that no longer fits must be trained again.",
    )
