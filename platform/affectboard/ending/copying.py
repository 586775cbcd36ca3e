"""Copy a challenge into a new draft: its folder is loaded anew, and the console's edits follow."""

import calendar
import re
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
import tomli_w
from django.db import transaction
from django.db.models import Model

from affectboard_scoring import load_challenge
from affectboard_scoring.challenge.definition_file import FILE_NAME, read_definition, read_table
from affectboard_scoring.challenge.website_definition import DateDefinition

from ..accounts.models import User
from ..challenges.changes import log
from ..challenges.exposure import exposure
from ..challenges.models import Challenge, LabelVersion, Phase
from ..challenges.seals import people_who_have
from ..challenges.zones import zone_named
from ..errands.orders import OnProgress, unreported
from ..loading.bundle import make_bundle
from ..loading.labels import waiting_labels
from ..loading.load import load
from ..loading.phases import rules_changed
from ..loading.restoring import restored_folder
from ..participation.licences import current_licence
from ..runtime import storage
from ..runtime.appearance import clean_name
from ..runtime.errors import Conflict, Invalid, Unavailable
from ..runtime.markdown import split_title
from ..submissions.models import Status, Submission
from ..website.dates import key_dates
from ..website.models import Picture, Website, website_of
from ..website.pictures import FOLDER

Day = TypeVar("Day", bound=date)
Redate = Callable[[Any], Any]  # gives a date's successor, or None
# All other columns are copied, so a setting that is added later is copied too.
_NOT_COPIED = ("slug", "title", "draft", "labels_id", "loaded", "secret", "revision", "created_at")


def a_year_on(day: Day) -> Day:
    last = calendar.monthrange(day.year + 1, day.month)[1]
    return day.replace(year=day.year + 1, day=min(day.day, last))


def known_labels(source: Challenge) -> str:
    """A warning for whoever would use its withheld labels again; empty if there is no cause."""
    scored = Submission.objects.filter(
        phase__challenge=source, phase__withholds_labels=True, status=Status.SCORED
    )
    if not (count := scored.exclude(team=None).count()):
        return ""
    return (
        f"The test labels of “{source.title}” may be partly known, since teams' files were scored "
        f"against them ({count:,} in all). {exposure(source)} Teams can pool what they learned, "
        "and a copy draws its private part anew. For a fair ranking, give the copy new test "
        "items before it opens."
    )


def require_free_slug(slug: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise Invalid("A slug has up to 50 lower-case letters, digits, hyphens and underscores.")
    if Challenge.objects.filter(slug=slug).exists():
        raise Conflict(f"The slug {slug} is taken. Choose another.")


def copy_challenge(
    actor: User | None,
    source: Challenge,
    slug: str,
    title: str,
    move_dates: bool,
    on_progress: OnProgress = unreported,
) -> tuple[Challenge, list[str]]:
    """Returns the draft, and what to see to before it opens. Dates are cleared unless moved."""
    title = clean_name(title, "title")
    require_free_slug(slug)
    on_progress("unpacking the stored folder", 0, 0)
    redate: Redate = a_year_on if move_dates else lambda _: None
    # The archives carry the slug inside, so the stored ones would not serve.
    with restored_folder(cast(LabelVersion, source.labels)) as folder:
        _redefine(folder, slug, title, redate)
        bundle = make_bundle(load_challenge(folder), folder.parent, on_progress)
        bundle.store(on_progress)
        _store_pictures(source, slug)
        on_progress("loading the copy", 0, 0)
        with transaction.atomic():
            copy, _ = load(bundle, actor, must_be_new=True)
            _copy_settings(source, copy, redate)
            _copy_phases(source, copy, redate)
            _copy_website(source, copy, redate)
            copy = Challenge.objects.get(pk=copy.pk)
            rules_changed(copy)
            notes = list(filter(None, [known_labels(source), *_notes(source, copy)]))
            log(copy, actor, "copied a challenge", " ".join([f"From {source.slug}.", *notes]))
    return copy, notes


def _redefine(folder: Path, slug: str, title: str, redate: Redate) -> None:
    """The folder gets the new dates too, or they would count as edits and outlast a reload."""
    definition = read_definition(folder)
    table = read_table(folder)
    table.update(slug=slug, title=title)
    for written, phase in zip(table.get("phases", []), definition.phases, strict=False):
        for name in Phase.DATES:
            written.pop(name, None)
            moment = getattr(phase, name)
            if moment and (later := redate(moment)):
                written[name] = later
    if dates := definition.website.dates:
        table["website"]["dates"] = _own_dates(dates, redate)
    (folder / FILE_NAME).write_text(tomli_w.dumps(table), encoding="utf-8")


def _own_dates(dates: list[DateDefinition], redate: Redate) -> list[dict[str, Any]]:
    return [
        {"title": one.title, "day" if one.day else "at": later}
        for one in dates
        if (later := redate(one.day or one.at))
    ]


def _values(row: Model, *left_out: str) -> dict[str, Any]:
    names = {field.attname for field in row._meta.concrete_fields}
    return {name: getattr(row, name) for name in names - {"id", "challenge_id", *left_out}}


def _copy_settings(source: Challenge, copy: Challenge, redate: Redate) -> None:
    values = _values(source, *_NOT_COPIED)
    heading, text = split_title(source.description)
    if heading == source.title:  # pages leave out a heading only if it repeats their own title
        values["description"] = f"# {copy.title}\n\n{text}"
    loaded = copy.loaded | {"removed_phases": source.loaded.get("removed_phases", [])}
    if source.description == source.loaded.get("description"):
        loaded["description"] = values["description"]  # it is still no edit
    if deadline := source.paper_deadline:
        values["paper_deadline"] = redate(deadline.astimezone(zone_named(source.paper_zone)))
    Challenge.objects.filter(pk=copy.pk).update(**values, draft=True, loaded=loaded)
    copy.refresh_from_db()
    for track in source.tracks.all():
        copy.tracks.filter(slug=track.slug).update(**_values(track))
    copy.licences.update(text=current_licence(source).text)


def _copy_phases(source: Challenge, copy: Challenge, redate: Redate) -> None:
    loaded = dict(copy.phases.values_list("slug", "loaded"))
    copy.phases.all().delete()
    for phase in source.phases.all():
        values = _values(phase, "published_at", "final_labels_id", *Phase.DATES)
        values["loaded"] = loaded.get(phase.slug, {})
        if phase.published_at and phase.closes == phase.published_at:  # it was cut short
            phase.closes = _planned_end(phase)
        values |= {name: redate(moment) for name, moment in phase.dates_as_given().items()}
        limited = phase.paper_rule and copy.paper_deadline
        values["paper_rule"] = Phase.PaperRule.ANNOUNCED if limited else Phase.PaperRule.NONE
        copy.phases.create(**values)


def _planned_end(phase: Phase) -> datetime | None:
    """The folder's deadline, unless the console has moved the other dates past it."""
    if not (written := phase.loaded.get("closes")):
        return None
    planned = datetime.fromisoformat(written)
    return planned if all(planned > one for one in (phase.opens, phase.freezes) if one) else None


def _copy_website(source: Challenge, copy: Challenge, redate: Redate) -> None:
    values = _values(website_of(source), "loaded")
    dates = _own_dates(msgspec.convert(values["dates"], list[DateDefinition]), redate)
    values["dates"] = msgspec.to_builtins([DateDefinition(**one) for one in dates])
    Website.objects.filter(challenge=copy).update(**values)
    copy.pages.all().delete()
    for page in source.pages.all():
        copy.pages.create(**_values(page))
    copy.pictures.all().delete()
    for picture in source.pictures.all():
        copy.pictures.create(**_values(picture, "stored"), stored=_picture_name(copy.slug, picture))


def _store_pictures(source: Challenge, slug: str) -> None:
    """Each challenge has its own files, so that either can be deleted."""
    for picture in source.pictures.all():
        try:
            content = storage.read(picture.stored)
        except OSError as error:
            raise Unavailable("The stored files cannot be read just now. Try again.") from error
        storage.put(_picture_name(slug, picture), content)


def _picture_name(slug: str, picture: Picture) -> str:
    return f"challenges/{slug}/{FOLDER}/{picture.sha256}"


def _notes(source: Challenge, copy: Challenge) -> list[str]:
    notes = ["The copy's texts are unchanged, so look through them for old dates and names."]
    if undated := copy.phases.filter(opens=None, post_challenge=False):
        titles = ", ".join(f"“{phase}”" for phase in undated)
        notes.append(f"These phases have no opening date, and so open when it does: {titles}.")
    endless = copy.phases.filter(closes=None, post_challenge=False)
    if lost := endless.filter(slug__in=source.phases.exclude(closes=None).values("slug")):
        titles = ", ".join(f"“{phase}”" for phase in lost)
        notes.append(f"These phases have no deadline until you set one: {titles}.")
    if any(one.past for one in key_dates(copy)):
        notes.append("Some of its dates are past, even a year later.")
    if source.paper_deadline and not copy.paper_deadline:
        notes.append("It asks for no papers until you set their deadline.")
    for split in copy.sealed_splits:
        if people_who_have(source, split):
            notes.append(
                f"Participants of “{source.title}” have downloaded the {split} inputs. "
                "Taking code blinds nobody on this split, so consider a new test set."
            )
    if waiting_labels(source):
        notes.append("It has the labels in force, and not those that wait for review.")
    return notes
