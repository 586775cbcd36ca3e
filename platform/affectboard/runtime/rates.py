"""Limits on how often someone may do a thing. The database counts, for all processes together."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import F
from django.utils import timezone

from .durability import without_waiting_for_the_disk
from .errors import TooFast
from .models import RateWindow

_PERIODS = {"minute": 60, "five minutes": 300, "ten minutes": 600, "hour": 3600, "day": 86_400}


@dataclass(frozen=True)
class Rate:
    what: str
    most: int
    period: str

    @without_waiting_for_the_disk()
    def spend(self, who: object) -> None:
        key, end = self._window(who)
        window = RateWindow.objects.filter(key=key, count__lt=self.most)
        if window.update(count=F("count") + 1):
            return
        RateWindow.objects.bulk_create([RateWindow(key, 0, end)], ignore_conflicts=True)
        if not window.update(count=F("count") + 1):
            raise self._refusal(end)

    def require_left(self, who: object) -> None:
        """Refuse as `spend` would, but spend nothing."""
        key, end = self._window(who)
        if RateWindow.objects.filter(key=key, count__gte=self.most).exists():
            raise self._refusal(end)

    def forget(self, who: object) -> None:
        key, _ = self._window(who)
        RateWindow.objects.filter(key=key).delete()

    def _window(self, who: object) -> tuple[str, datetime]:
        seconds = _PERIODS[self.period]
        end = (int(timezone.now().timestamp()) // seconds + 1) * seconds
        return f"{self.what}/{who}/{end}", datetime.fromtimestamp(end, UTC)

    def _refusal(self, end: datetime) -> TooFast:
        seconds = max(1, math.ceil((end - timezone.now()).total_seconds()))
        wait = f"{seconds} s" if seconds < 120 else f"{math.ceil(seconds / 60)} minutes"
        return TooFast(
            f"The limit is {self.most} {self.what} per {self.period}. Try again in {wait}."
        )
