"""Who may read, ask and answer questions, and who hears of them."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import Viewer, is_organizer
from ..challenges.changes import log
from ..challenges.models import Challenge
from ..participation.licences import admission_of
from ..runtime.errors import Conflict, Denied, Invalid, Missing
from ..runtime.rates import Rate
from ..runtime.text import clean_line
from .mailing import QUESTIONS, mail
from .models import Question, Reply

LONGEST_TEXT = 10_000
POSTS = Rate("questions and replies", 20, "hour")
ANSWERS = Rate("answers", 300, "hour")


def readable_questions(viewer: Viewer, challenge: Challenge) -> QuerySet[Question]:
    if is_organizer(viewer, challenge):
        return challenge.questions.all()
    return challenge.questions.filter(Q(private=False, hidden=False) | Q(author_id=viewer.pk or 0))


def readable_replies(viewer: Viewer, question: Question) -> QuerySet[Reply]:
    if is_organizer(viewer, question.challenge):
        return question.replies.all()
    return question.replies.filter(Q(hidden=False) | Q(author_id=viewer.pk or 0))


def find_question(viewer: Viewer, challenge: Challenge, pk: int) -> Question:
    question = readable_questions(viewer, challenge).filter(pk=pk).first()
    if question is None:
        raise Missing("There is no such question, or it is not for you to read.")
    return question


def unanswered(challenge: Challenge) -> QuerySet[Question]:
    return challenge.questions.filter(answered=False, hidden=False)


def may_write_in_public(viewer: Viewer, challenge: Challenge) -> bool:
    """Anyone can make an account, so an account alone would let strangers fill the site."""
    return is_organizer(viewer, challenge) or admission_of(viewer, challenge).admitted


def obstacle_to_reply(viewer: Viewer, question: Question) -> str:
    """Empty if they may reply."""
    if is_organizer(viewer, question.challenge):
        return ""
    if question.hidden:
        return "An organizer has hidden this question, so it takes no more replies."
    if question.private or may_write_in_public(viewer, question.challenge):
        return ""
    return "Those who are admitted to the challenge can reply here."


@transaction.atomic
def ask(user: User, challenge: Challenge, title: str, text: str, private: bool) -> Question:
    if not (private or may_write_in_public(user, challenge)):
        raise Denied("You can ask in public once you are admitted. Ask the organizers alone.")
    organizer = is_organizer(user, challenge)
    title = clean_line(title, "question")
    (ANSWERS if organizer else POSTS).spend(user.pk)
    question = challenge.questions.create(
        author=user,
        by_organizer=organizer,
        title=title,
        text=text,
        private=private,
        answered=organizer,
    )
    whom = "the organizers alone" if private else "in public"
    _tell(question, challenge.organizers.all(), user, title, f"{user.name} asks {whom}:\n\n{text}")
    return question


@transaction.atomic
def reply(user: User, challenge: Challenge, pk: int, text: str) -> Reply:
    question = _held(user, challenge, pk)
    if obstacle := obstacle_to_reply(user, question):
        raise Denied(obstacle)
    organizer = is_organizer(user, challenge)
    (ANSWERS if organizer else POSTS).spend(user.pk)
    posted = question.replies.create(author=user, by_organizer=organizer, text=text)
    question.active_at = timezone.now()
    if organizer or user == question.author:
        question.answered = organizer
    question.save(update_fields=["active_at", "answered"])
    writer = f"{user.name}, an organizer," if organizer else user.name
    _tell(
        question, _concerned(question), user, f"Re: {question.title}", f"{writer} writes:\n\n{text}"
    )
    return posted


def _held(user: User, challenge: Challenge, pk: int) -> Question:
    """Locked, so that nobody hides it while a reply is mailed."""
    find_question(user, challenge, pk)
    return challenge.questions.select_for_update().get(pk=pk)


def _concerned(question: Question) -> QuerySet[User]:
    """The organizers, the asker, and those who replied and can still read it."""
    people = Q(pk__in=question.challenge.organizers.values("pk")) | Q(pk=question.author_id)
    if not (question.private or question.hidden):
        people |= Q(pk__in=question.replies.values("author"))
    return User.objects.filter(people)


def _tell(
    question: Question, people: QuerySet[User], writer: User, subject: str, text: str
) -> None:
    others = people.exclude(pk=writer.pk)
    mail(question.challenge, QUESTIONS, others, subject, text, question.get_absolute_url())


# What an organizer can do to a question: the field, its new value, and the deed for the log.
MARKS = {
    "pin": ("pinned", True, "pinned"),
    "unpin": ("pinned", False, "unpinned"),
    "hide": ("hidden", True, "hid"),
    "show": ("hidden", False, "showed"),
    "settle": ("answered", True, "settled"),
}


@transaction.atomic
def mark_question(organizer: User, challenge: Challenge, pk: int, mark: str) -> None:
    if mark not in MARKS:
        raise Invalid("That cannot be done to a question.")
    question = _held(organizer, challenge, pk)
    field, value, deed = MARKS[mark]
    if getattr(question, field) == value:
        raise Conflict("Someone had already done that, so nothing changed.")
    challenge.questions.filter(pk=pk).update(**{field: value})
    log(challenge, organizer, f"{deed} a question", f"question {pk}", question.author)


@transaction.atomic
def hide_reply(organizer: User, challenge: Challenge, pk: int, hidden: bool) -> Reply:
    replies = Reply.objects.filter(question__challenge=challenge, pk=pk)
    if (found := replies.first()) is None:
        raise Missing("There is no such reply.")
    if not replies.exclude(hidden=hidden).update(hidden=hidden):
        raise Conflict("Someone had already done that, so nothing changed.")
    action = "hid a reply" if hidden else "showed a reply"
    log(challenge, organizer, action, f"question {found.question_id}", found.author)
    return found


def forget_private_questions(user: User) -> None:
    """For a deleted account. What it wrote in public stays, since others have answered it."""
    user.questions.filter(private=True).delete()
    user.mail_choices.all().delete()
