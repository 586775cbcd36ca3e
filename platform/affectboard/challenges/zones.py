"""The time zones in which organizers give dates, by the names that forms and phases keep."""

from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from ..runtime.text import ANYWHERE_ON_EARTH


def zone_named(name: str) -> tzinfo:
    return ANYWHERE_ON_EARTH if name == "AoE" else ZoneInfo(name)


def zone_name(moment: datetime) -> str:
    """Any other bare offset, as a folder may give, counts as UTC."""
    if isinstance(moment.tzinfo, ZoneInfo):
        return moment.tzinfo.key
    return "AoE" if moment.utcoffset() == ANYWHERE_ON_EARTH.utcoffset(None) else "UTC"
