"""The doctor's checks of what the database says about workers and backups."""

import socket
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.auth import get_user_model
from django.utils import timezone
from django.utils.timesince import timesince

from affectboard_scoring.contract.problems import counted

from .. import home
from ..backups.models import Backup
from ..backups.series import shares_the_sites_disk
from ..celery import MAIL, SCORING
from ..runtime.models import OutgoingMail, Worker
from .findings import Finding, Level
from .queues import queues
from .services import room

_STARTING_SECONDS = 30  # `serve` starts some workers only when there is work
_LONG_WAIT_SECONDS = 900


def workers() -> Iterator[Finding]:
    found = []
    for queue in queues():
        jobs = counted(queue.waiting, "job waits", "jobs wait")
        has_work = queue.longest_wait > _STARTING_SECONDS
        if not queue.workers and (has_work or queue.name in (SCORING, MAIL)):
            text = f"No worker serves the queue “{queue.name}”, where {jobs}."
            remedy = f"Start the site, or run `affectboard-admin worker {queue.served_by}`."
            found.append(Finding(Level.PROBLEM, text, remedy))
        elif queue.longest_wait > _LONG_WAIT_SECONDS:
            text = f"In “{queue.name}”, {jobs}, one for {queue.longest_wait / 60:,.0f} minutes."
            remedy = f"If that is too long, add an `affectboard-admin worker {queue.served_by}`."
            found.append(Finding(Level.WARNING, text, remedy))
    if unsent := OutgoingMail.objects.exclude(error="").exclude(due_at=None).count():
        text = f"{counted(unsent, 'mail was', 'mails were')} not accepted, and will be tried again."
        found.append(Finding(Level.WARNING, text, "The mail worker's log has the cause."))
    alive = list(Worker.alive())
    elsewhere = {one.machine: one.disk_free for one in alive if one.machine != socket.gethostname()}
    disks = [room(f"The machine {name}", free) for name, free in elsewhere.items()]
    found += [finding for finding in disks if finding.level != Level.OK]
    served = ", ".join(sorted({name for one in alive for name in one.queues}))
    yield from found or [Finding(Level.OK, f"These queues have a worker: {served}.")]


def backups() -> Iterator[Finding]:
    last, place = Backup.finished().first(), settings.BACKUP_FOLDER
    if failed := Backup.last_failure():
        remedy = "Remove the cause, and run `affectboard-admin backup --scheduled`."
        yield Finding(Level.PROBLEM, f"The scheduled backup failed. {failed.error}", remedy)
    yield _age(last)
    if last and last.lost_files:
        text = f"It found that the site has lost {counted(last.lost_files, 'file', 'files')}."
        remedy = "`affectboard-admin backup --scheduled` lists them, and says where copies are."
        yield Finding(Level.PROBLEM if place else Level.WARNING, text, remedy if place else "")
    if place and (place == settings.HOME / home.BACKUPS or place.is_dir()):
        if shares_the_sites_disk(place if place.is_dir() else settings.HOME):
            text = f"{place} is on the site's own disk, and would be lost with it."
            yield Finding(Level.WARNING, text, "Set AFFECTBOARD_BACKUPS to a folder on another.")
    elif place:
        yield Finding(
            Level.WARNING,
            f"{place} is not there on this machine.",
            "It must be where `serve` or `sweep` runs. Mount it, or correct AFFECTBOARD_BACKUPS.",
        )


def _age(last: Backup | None) -> Finding:
    place = settings.BACKUP_FOLDER
    first_account = get_user_model().objects.order_by("pk").first()
    since = last.started_at if last else first_account.joined_at if first_account else None
    overdue = since and timezone.now() - since > timedelta(hours=2 * settings.BACKUP_HOURS)
    text = "There is none yet."
    if place:
        text += " The first begins ten minutes after the site's start."
    if last:
        text = f"The last one was made {timesince(last.started_at)} ago, in {last.folder}."
    if not place and (overdue or not last):
        remedy = "Run `affectboard-admin backup FOLDER`, or unset AFFECTBOARD_BACKUPS."
        return Finding(Level.WARNING, f"{text} Scheduled backups are off.", remedy)
    remedy = "Keep `serve` or `sweep` running, or run `affectboard-admin backup --scheduled` now."
    if overdue or not last:
        return Finding(Level.PROBLEM if overdue else Level.WARNING, text, remedy)
    folder = Path(last.folder)
    if folder.parent.is_dir() and not (folder / home.DATABASE).exists():
        return Finding(Level.WARNING, f"{text} It is no longer there.", remedy)
    return Finding(Level.OK, text)
