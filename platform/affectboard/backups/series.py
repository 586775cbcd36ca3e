"""Make the next scheduled backup, delete those that are too old, and tell staff of trouble."""

import logging
import secrets
import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.utils import timezone
from filelock import FileLock, Timeout

from .. import home
from ..runtime import disk
from ..runtime.errors import Conflict, Denied
from ..runtime.mail import queue_mail
from .database_copies import OnProgress
from .file_copies import CHECKSUMS, Copied
from .folders import MARK, back_up, is_being_written
from .models import Backup

logger = logging.getLogger(__name__)
_PARTS = {MARK, CHECKSUMS, home.DATABASE, home.FILES, home.SECRET_KEY, home.STAGED, ".DS_Store"}


def shares_the_sites_disk(folder: Path) -> bool:
    return folder.stat().st_dev in {own.stat().st_dev for own in disk.own_folders()}


def make_next(on_progress: OnProgress) -> tuple[Path, Copied]:
    if (place := settings.BACKUP_FOLDER) is None:
        raise Conflict("Scheduled backups are off, since AFFECTBOARD_BACKUPS says so.")
    # The random end keeps two sites apart, so that a row's folder can only be ours.
    folder = place / f"{timezone.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(3)}"
    try:
        with FileLock(settings.HOME / "scratch/backup.lock", timeout=0):
            return folder, _make(
                Backup.objects.create(folder=str(folder), scheduled=True), on_progress
            )
    except Timeout:
        raise Conflict("A scheduled backup is being made just now.") from None


def _make(backup: Backup, on_progress: OnProgress) -> Copied:
    folder, before = Path(backup.folder), Backup.finished().filter(scheduled=True).first()
    try:
        _require_place(folder.parent)
        _clear_unfinished()
        earlier = next((Path(one.folder) for one in _present()), None)
        copied = back_up(folder, on_progress, earlier, _keep_free(folder.parent))
    except Exception as error:
        with suppress(OSError):
            _remove(folder)
        record_failure(backup, disk.explain(error) or repr(error))
        if isinstance(error, Denied):
            raise
        raise Conflict(backup.error) from error
    record_success(backup, copied)
    if len(copied.lost) > (before.lost_files if before else 0):
        _tell_staff(backup, "The site has lost stored files", copied.warning(folder))
    _delete_old()
    return copied


def _require_place(place: Path) -> None:
    if place == settings.HOME / home.BACKUPS:
        place.mkdir(mode=0o700, exist_ok=True)
    elif not place.is_dir():  # making it would put the backups on the wrong disk
        raise Conflict(f"{place} is not there. Mount its disk, or correct AFFECTBOARD_BACKUPS.")


def _keep_free(place: Path) -> int:
    usage = shutil.disk_usage(place)
    least = min(usage.total // 10, 1_000_000_000)
    return max(least, usage.free // 2, disk.RESERVE) if shares_the_sites_disk(place) else least


def _present() -> list[Backup]:
    """The newest first. Those on another machine or an absent disk neither count nor go."""
    return [
        backup
        for backup in Backup.finished().filter(scheduled=True)
        if Path(backup.folder).parent == settings.BACKUP_FOLDER
        and Path(backup.folder, home.DATABASE).is_file()
    ]


def _clear_unfinished() -> None:
    """What a killed run has left."""
    for backup in Backup.objects.filter(scheduled=True, finished_at=None):
        if Path(backup.folder).parent == settings.BACKUP_FOLDER:
            _remove(Path(backup.folder))
        if backup.started_at < timezone.now() - timedelta(days=30):
            backup.delete()


def _delete_old() -> None:
    present = _present()
    last_whole = next((backup for backup in present if not backup.missing_files), None)
    for backup in present[settings.BACKUPS_KEPT :]:
        if backup != last_whole and _is_untouched(Path(backup.folder)):
            # If this is cut short, the next run takes the rest for an unfinished backup.
            Backup.objects.filter(pk=backup.pk).update(finished_at=None)
            _remove(Path(backup.folder))
            backup.delete()


def _is_untouched(folder: Path) -> bool:
    """Not if someone has put something into it, or has run a site from it."""
    names = (path.name for path in folder.iterdir())
    return not folder.is_symlink() and all(
        name in _PARTS or name.startswith(".partial-") for name in names
    )


def _remove(folder: Path) -> None:
    if folder.is_dir() and _is_untouched(folder) and not is_being_written(folder):
        (folder / home.DATABASE).unlink(missing_ok=True)  # half of it must not pass for a backup
        shutil.rmtree(folder)


def record_success(backup: Backup, copied: Copied) -> None:
    backup.finished_at = timezone.now()
    backup.lost_files, backup.missing_files = len(copied.lost), len(copied.missing)
    backup.save()


def record_failure(backup: Backup, cause: str) -> None:
    logger.error("The scheduled backup failed: %s", cause)
    backup.error = cause
    backup.save()
    day_ago = timezone.now() - timedelta(days=1)
    if not Backup.objects.filter(told=True, started_at__gt=day_ago).exclude(error="").exists():
        last = Backup.finished().first()
        state = f"The last one is of {last.started_at:%d %B %Y}." if last else "There is none yet."
        text = f"{cause}\n\n{state} No earlier backup was deleted. The site tries again every hour."
        _tell_staff(backup, "The backup has failed", text)


def _tell_staff(backup: Backup, subject: str, text: str) -> None:
    staff = get_user_model().objects.filter(is_staff=True, is_active=True)
    challenges = apps.get_model("challenges.Challenge").objects
    addresses = staff.values_list("email") or challenges.values_list("organizers__email")
    advice = f"On the server of {settings.SITE_URL}, `affectboard-admin doctor` says more."
    queue_mail((one for (one,) in addresses), f"[Affectboard] {subject}", f"{text}\n\n{advice}")
    Backup.objects.filter(pk=backup.pk).update(told=True)
