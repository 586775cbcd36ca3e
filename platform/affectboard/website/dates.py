"""A challenge's key dates, and the calendar file that holds them."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import msgspec
from django.utils import timezone

from affectboard_scoring.challenge.website_definition import DateDefinition

from ..challenges.models import Challenge, Phase
from ..runtime.mail import absolute_url
from ..runtime.text import ANYWHERE_ON_EARTH
from .models import website_of


@dataclass(frozen=True)
class KeyDate:
    key: str  # it stays when the date moves, so that a calendar moves its entry too
    title: str
    when: datetime | date

    @property
    def whole_day(self) -> bool:
        return not isinstance(self.when, datetime)

    @property
    def end(self) -> datetime:
        """A day is over when it is over everywhere."""
        if isinstance(self.when, datetime):
            return self.when
        return datetime.combine(self.when, time.max, ANYWHERE_ON_EARTH)

    @property
    def past(self) -> bool:
        return self.end < timezone.now()


def _of_phases(challenge: Challenge) -> Iterator[KeyDate]:
    for phase in challenge.phases.all():
        moments = {"opens": phase.opens, "freezes": phase.freezes, "closes": phase.closes}
        for what, moment in moments.items():
            if moment:
                subject = "The board of " if what == "freezes" else ""
                title = f"{subject}“{phase.title}” {what}"
                yield KeyDate(f"phase {phase.slug} {what}", title, moment)


def _of_papers(challenge: Challenge) -> Iterator[KeyDate]:
    if challenge.paper_deadline:
        yield KeyDate("papers", "Papers are due", challenge.paper_deadline)


def _of_organizers(challenge: Challenge) -> Iterator[KeyDate]:
    for one in msgspec.convert(website_of(challenge).dates, list[DateDefinition]):
        if when := one.at or one.day:
            yield KeyDate(f"own {one.title}", one.title, when)


# Any other part of the site that has a date adds a function here.
_SOURCES = (_of_phases, _of_papers, _of_organizers)


def extended_date(phase: Phase, closes: datetime) -> KeyDate:
    return KeyDate(f"phase {phase.slug} closes", f"“{phase.title}” closes for your team", closes)


def key_dates(challenge: Challenge, extended: Iterable[KeyDate] = ()) -> list[KeyDate]:
    """The earliest first. A team's extended dates take the place of the public ones."""
    dates = {one.key: one for source in _SOURCES for one in source(challenge)}
    dates |= {one.key: one for one in extended}
    return sorted(dates.values(), key=lambda one: one.end)


def calendar_file(challenge: Challenge) -> bytes:
    import icalendar  # slow to import

    address = absolute_url(challenge.get_absolute_url())
    calendar = icalendar.Calendar()
    calendar.add("prodid", "-//Affectboard//Key dates//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", challenge.title)
    for one in key_dates(challenge):
        event = icalendar.Event()
        event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"{address}#{one.key}")))
        event.add("dtstamp", timezone.now())
        event.add("dtstart", one.when if one.whole_day else one.end.astimezone(UTC))
        event.add("summary", f"{one.title} ({challenge.title})")
        event.add("url", address)
        calendar.add_component(event)
    return calendar.to_ical()
