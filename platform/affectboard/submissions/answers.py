"""What organizers ask about each submission, such as the outside data that went into it.

Answers are kept under their field's label, so a field that is renamed or dropped loses none.
"""

import json
import shlex
from collections.abc import Iterable, Mapping

from affectboard_scoring.contract.problems import quoted
from affectboard_scoring.contract.splits import VALIDATION

from ..accounts.models import User
from ..challenges.changes import locked, log, what_changed
from ..challenges.models import Phase
from ..participation.models import Team
from ..participation.teams import team_of
from ..runtime.errors import Denied, Invalid
from ..runtime.rates import Rate
from ..runtime.text import clean_line
from .models import STANDING, Submission

Answers = dict[str, str]  # by the field's label
LONGEST_ANSWER = 1_000
CORRECTIONS = Rate("corrections of answers", 120, "hour")


class Unanswered(Invalid):
    code = "unanswered"

    def __init__(self, labels: list[str]) -> None:
        options = " ".join(f"--answer {shlex.quote(f'{label}=none')}" for label in labels)
        example = json.dumps(dict.fromkeys(labels, "none"), ensure_ascii=False)
        super().__init__(
            f"Nothing was stored or spent. The organizers ask for: {in_quotes(labels)}. "
            f"Add {options} to the command (answers={example} in the API), "
            "with your own words in place of none."
        )


def in_quotes(labels: list[str]) -> str:
    return ", ".join(f"“{label}”" for label in labels)


def fields_in(phase: Phase) -> list[str]:
    return phase.challenge.submission_fields if phase.on_test_set else []


def unanswered(labels: list[str], answers: Mapping[str, str]) -> list[str]:
    return [label for label in labels if not answers.get(label)]


def answer_labels(asked: list[str], given: Iterable[Answers]) -> list[str]:
    """Those that are asked, then those that were answered before a renaming."""
    answered = {label for answers in given for label in answers}
    return [*asked, *sorted(answered - set(asked))]


def in_order(answers: Answers, asked: list[str]) -> list[tuple[str, str]]:
    """As they are asked. PostgreSQL does not keep the order of what it stores as JSON."""
    labels = answer_labels(asked, [answers])
    return [(label, answers[label]) for label in labels if label in answers]


def label_key(label: str) -> str:
    """Case and spacing make no difference to which field is meant."""
    return clean_line(label, "field's name", required=False).casefold()


def completed(labels: list[str], given: Mapping[str, str], stored: Mapping[str, str]) -> Answers:
    """`stored` with what is given, which together must answer every field."""
    answers = dict(stored)
    if not labels:  # a script may give the same answers in a phase that asks for none
        return answers
    by_key = {label_key(label): label for label in labels}
    for name, text in given.items():
        if (label := by_key.get(label_key(name))) is None:
            raise Invalid(f"There is no field {quoted(name)}. The fields are: {in_quotes(labels)}.")
        answers[label] = clean_line(text, f"answer to “{label}”", LONGEST_ANSWER, required=False)
    if missing := unanswered(labels, answers):
        raise Unanswered(missing)
    return answers


def latest_answers(team: Team) -> Answers:
    """To fill in the form of its next submission."""
    answered = team.submissions.exclude(answers={}).order_by("-received_at", "-pk")
    return answered.values_list("answers", flat=True).first() or {}


def lacking_answers(team: Team) -> list[int]:
    """All such submissions. To name only those that count would tell which scored best."""
    if not (labels := team.challenge.submission_fields):
        return []
    asked = team.submissions.exclude(phase__split=VALIDATION).filter(status__in=STANDING)
    rows = asked.order_by("-pk").values_list("pk", "answers")
    return [pk for pk, answers in rows if unanswered(labels, answers)]


def require_own(user: User, submission: Submission) -> None:
    if not submission.team or submission.team != team_of(user, submission.phase.challenge):
        raise Denied("Only its team can answer for a submission.")


def correct_answers(user: User, submission: Submission, given: Mapping[str, str]) -> None:
    """At any time, since answers change no ranking. The log keeps what they were."""
    CORRECTIONS.spend(user.pk)
    phase = submission.phase
    with locked(phase.challenge, shared=True):
        submission.refresh_from_db(fields=["team", "answers"])
        require_own(user, submission)
        before = submission.answers
        submission.answers = completed(fields_in(phase), given, before)
        submission.save(update_fields=["answers"])
        if changes := changed_answers(before, submission.answers):
            detail = f"{submission.team}, submission {submission.pk}: {changes}"
            log(phase.challenge, user, "changed answers", detail)


def changed_answers(before: Answers, after: Answers) -> str:
    return what_changed(dict.fromkeys(after, "") | before, after)
