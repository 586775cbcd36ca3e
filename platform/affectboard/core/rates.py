"""Limits on how often someone may do a thing, counted in the database so that they hold across processes."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from allauth.account.adapter import get_adapter
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone

from .errors import TooFast
from .models import RateWindow

_PERIODS = {"minute": 60, "hour": 3600, "day": 86_400}


@dataclass(frozen=True)
class Rate:
    what: str
    most: int
    period: str

    def spend(self, who: object) -> None:
        now, seconds = timezone.now().timestamp(), _PERIODS[self.period]
        end = (int(now) // seconds + 1) * seconds
        key = f"{self.what}/{who}/{end}"
        window = RateWindow.objects.filter(key=key, count__lt=self.most)
        if window.update(count=F("count") + 1):
            return
        RateWindow.objects.bulk_create(
            [RateWindow(key, 0, datetime.fromtimestamp(end, UTC))], ignore_conflicts=True
        )
        if not window.update(count=F("count") + 1):
            wait = (
                f"{math.ceil(end - now)} s"
                if end - now < 120
                else f"{math.ceil((end - now) / 60)} minutes"
            )
            raise TooFast(
                f"The limit is {self.most} {self.what} per {self.period}. Try again in {wait}."
            )


def client_address(request: HttpRequest) -> str:
    return str(get_adapter().get_client_ip(request))
