"""From label tables to a draft: begin, correct the guesses, try a prediction, and create."""

import shutil
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.challenge.definition_file import read_text
from affectboard_scoring.challenge.starter import sample_prediction
from affectboard_scoring.challenge.starter.choices import Choices
from affectboard_scoring.challenge.starter.writing import EULA, SAMPLE_TERMS
from affectboard_scoring.contract.problems import in_challenge_file

from ..accounts.models import User
from ..challenges.models import Challenge
from ..loading.bundle import make_bundle
from ..loading.load import load
from ..loading.scratch import local_copy, scratch_folder
from ..runtime import storage
from ..runtime.errors import Conflict, Invalid, TooLarge
from ..runtime.sweeps import tidying
from ..runtime.text import clean_line
from .models import Start
from .outcome import Outcome, Trial, complete_folder, outcome_of
from .receiving import SentFile, lay_out

KEPT_FOR = timedelta(days=7)
MOST_COLUMNS = 300  # each is up to two values of the form, and Django takes 1,000
STALE = "This start was changed in another tab, so nothing was saved. This is how it stands now."
_FOLDER = "challenge"


def begin(user: User, files: Sequence[SentFile]) -> Start:
    """Raises `Refusal` for a file that is no table."""
    with scratch_folder() as scratch:
        folder = scratch / _FOLDER
        lay_out(files, folder)
        # Packed before a definition is written into it.
        packed = Path(shutil.make_archive(str(folder), "zip", scratch, _FOLDER))
        with in_challenge_file(EULA):
            terms = read_text(folder / EULA) if (folder / EULA).exists() else SAMPLE_TERMS
        outcome = outcome_of(folder, Choices(), terms)
        if not outcome.findings.tables and not outcome.findings.tracks:
            raise Invalid(
                "No table of labels was found. A table needs a row for each item, "
                "and columns for its id, its split and its labels."
            )
        _require_room(outcome)
        return Start.objects.create(
            user=user,
            stored=storage.put(storage.WAITING + uuid.uuid4().hex, packed),
            size=packed.stat().st_size,
            name=clean_line(", ".join(name for name, _ in files)[:150], "name"),
            terms=terms,
            state=msgspec.json.encode(outcome).decode(),
        )


def _require_room(outcome: Outcome) -> None:
    findings = outcome.findings
    columns = sum(len(table.columns) for table in findings.tables)
    if max(columns, len(findings.splits), len(findings.tracks)) > MOST_COLUMNS:
        raise TooLarge(
            f"The tables have more than the limit of {MOST_COLUMNS} columns or names of splits. "
            "Send only the tables of labels, or use the command affectboard init."
        )


@contextmanager
def _tables_of(start: Start) -> Iterator[Path]:
    with scratch_folder() as scratch:
        try:
            packed = local_copy(start.stored, scratch)
        except FileNotFoundError:  # backups leave out what can be sent again
            raise Conflict("The tables of this start are gone. Upload them again.") from None
        with zipfile.ZipFile(packed) as archive:
            archive.extractall(scratch)
        yield scratch / _FOLDER


@contextmanager
def _folder_of(start: Start) -> Iterator[Path]:
    if not start.outcome.findings.definition:
        raise Conflict("This start has no track yet.")
    with _tables_of(start) as folder:
        complete_folder(folder, start.outcome.findings, start.terms)
        yield folder


def require_free(slug: str) -> None:
    if Challenge.objects.filter(slug=slug).exists():
        raise Conflict(f"The address {slug} is taken. Choose another.")


def correct(start: Start, choices: Choices, terms: str) -> Start:
    """Returns the start as it stands afterwards."""
    with _tables_of(start) as folder:
        outcome = outcome_of(folder, choices, terms)
    _require_room(outcome)
    saved = Start.objects.filter(pk=start.pk, revision=start.revision).update(
        name=choices.title or start.name,
        terms=terms,
        state=msgspec.json.encode(outcome).decode(),
        revision=start.revision + 1,
        changed_at=timezone.now(),
    )
    if not saved:
        raise Conflict(STALE)
    return Start.objects.get(pk=start.pk)


def sample_file(start: Start, track: str, split: str) -> str:
    with _folder_of(start) as folder:
        return sample_prediction(load_challenge(folder).track(track), split)


def try_prediction(start: Start, track: str, split: str, sent: SentFile | None) -> None:
    """Keeps how it went in the start's outcome. Without a file, the generated sample is scored."""
    trial = Trial(sent[0] if sent else "The generated sample", track, split)
    with _folder_of(start) as folder:
        own = load_challenge(folder).track(track)
        try:
            result = own.score(sent[1] if sent else sample_prediction(own, split).encode(), split)
        except Refusal as refusal:
            trial.problems = refusal.problems
        else:
            trial.warnings = result.warnings if sent else []
            trial.metric, trial.items = result.report.ranking.title, result.items
            trial.score, trial.interval = result.score, result.interval
    state = msgspec.json.encode(msgspec.structs.replace(start.outcome, trial=trial)).decode()
    Start.objects.filter(pk=start.pk, revision=start.revision).update(state=state)


def create_draft(start: Start) -> Challenge:
    with _folder_of(start) as folder:
        bundle = make_bundle(load_challenge(folder), folder.parent)
        challenge, _ = load(bundle, start.user, must_be_new=True)
    challenge.phases.exclude(closes=None).update(zones={"closes": start.outcome.choices.zone})
    start.delete()
    return challenge


@receiver(post_delete, sender=Start)
def _discard_tables(instance: Start, **_: Any) -> None:
    """They hold test labels, so they also go when their sender's account does."""
    transaction.on_commit(partial(storage.discard, instance.stored))


@receiver(tidying)
def _discard_abandoned(**_: Any) -> None:
    Start.objects.filter(changed_at__lt=timezone.now() - KEPT_FOR).delete()
