"""The steps of starting a challenge from label tables, as errands. Each reads the tables whole."""

import shutil
import zipfile
from typing import IO, cast

import msgspec
from django.urls import reverse

from affectboard_scoring.challenge.starter.choices import Choices

from ..drafting import starts
from ..drafting.models import Start
from ..errands.orders import Download, Page, Work
from ..runtime.errors import Conflict, Denied, Missing
from ..web.downloads import CSV
from .folder_forms import require_staff


def pack(tables: list[IO[bytes]], into: IO[bytes]) -> None:
    """An errand is given one file. Its members are named by their positions."""
    with zipfile.ZipFile(into, "w") as archive:
        for position, table in enumerate(tables):
            with archive.open(str(position), "w", force_zip64=True) as member:
                shutil.copyfileobj(table, member)


def begin(work: Work, names: list[str]) -> Page:
    require_staff(work.user)
    work.report("reading the tables", 0, 0)
    with zipfile.ZipFile(cast(IO[bytes], work.file)) as archive:
        files = [(name, archive.open(str(position))) for position, name in enumerate(names)]
        return Page(starts.begin(work.user, files).get_absolute_url())


def _own_start(work: Work, start_id: int, revision: int) -> Start:
    require_staff(work.user)
    start = work.user.starts.filter(pk=start_id).first()
    if start is None:
        raise Missing("That start is no longer there. It was deleted, or has become a draft.")
    if start.revision != revision:
        raise Conflict("This start was changed in another tab meanwhile, so nothing was done.")
    return start


def save(
    work: Work,
    start_id: int,
    revision: int,
    choices: str,
    terms: str,
    create: bool = False,
    trial: list[str] | None = None,
) -> Page:
    """`choices` is JSON. A `trial` is a track, a split and the name of the file, if any."""
    before = _own_start(work, start_id, revision)
    work.report("checking the tables", 0, 0)
    after = starts.correct(before, msgspec.json.decode(choices, type=Choices), terms)
    page = after.get_absolute_url()
    if after.outcome.problems:
        return Page(page, warning="Your choices are saved, but they make no challenge yet.")
    untriable = trial and (trial[0], trial[1]) not in after.outcome.scored_splits
    if untriable or after.outcome.questions != before.outcome.questions:
        told = "Saved. The tracks or splits have changed, so look at them again."
        return Page(page, warning=told)
    if trial:
        work.report("scoring", 0, 0)
        track, split, name = trial
        starts.try_prediction(after, track, split, (name, work.file) if work.file else None)
        return Page(f"{page}#trial")
    if create:
        return _create(work, after)
    return Page(page, "Your choices are saved, and the tables pass every check.")


def _create(work: Work, start: Start) -> Page:
    work.report("creating the draft", 0, 0)
    try:
        challenge = starts.create_draft(start)
    except Denied as denied:  # the choices are saved, so the page that was sent is an old one
        return Page(start.get_absolute_url(), warning=str(denied))
    told = "The draft is created. Open it to the public under “Texts and phases”."
    return Page(reverse("console", args=[challenge.slug]), told)


def sample(work: Work, start_id: int, revision: int, track: str, split: str) -> Download:
    text = starts.sample_file(_own_start(work, start_id, revision), track, split)
    download = Download(f"sample-{track}-{split}.csv", CSV)
    download.file.write(text.encode())
    return download
