"""Tell a form's first request from its repeats, and hand the first one's reply to them.

Django masks its CSRF token anew for every page. So two requests with the same token, address,
values and files come from one button on one page, and no form needs a mark of its own.
"""

import hashlib
import json
import time
from base64 import b64decode, b64encode, urlsafe_b64encode
from dataclasses import asdict, dataclass
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ..runtime.errors import Unavailable
from .models import SentForm

KEPT_FOR = timedelta(minutes=10)
LONGEST_WAIT = timedelta(minutes=2)
_PAUSE = 0.05


@dataclass
class KeptReply:
    status: int
    headers: dict[str, str]
    cookies: dict[str, str]
    content: str
    sessions: list[str]  # those that may see it: the request's, and the one that it began
    made_at: float

    @classmethod
    def of(cls, request: HttpRequest, response: HttpResponse) -> "KeptReply":
        sessions = [session_of(request)]
        if begun := response.cookies.get(settings.SESSION_COOKIE_NAME):
            sessions.append(begun.value)
        cookies = {name: cookie.OutputString() for name, cookie in response.cookies.items()}
        content = b64encode(response.content).decode()
        headers = dict(response.headers)
        return cls(response.status_code, headers, cookies, content, sessions, time.time())

    def without_cookies(self) -> HttpResponse:
        return HttpResponse(b64decode(self.content), status=self.status, headers=self.headers)


def session_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


class Sending:
    """One request of a form."""

    def __init__(self, request: HttpRequest) -> None:
        sent = _all_that_was_sent(request)
        self.digest = _derive("digest", sent).hex()
        self.browser = _derive("browser", request.COOKIES[settings.CSRF_COOKIE_NAME]).hex()
        # A reply may hold a new token or session. Its key follows from the request, which is
        # stored nowhere, so the database and the secret key together cannot open it.
        self.cipher = Fernet(urlsafe_b64encode(_derive("key", sent)))
        self.row = SentForm.objects.filter(digest=self.digest)

    def earlier_reply(self) -> KeptReply | None:
        """None if this request is the first; it must then do the work, and call `finish`."""
        give_up_at = timezone.now() + LONGEST_WAIT
        while not self._claim():
            self.row.update(awaited=True)
            while first := self.row.first():
                if first.reply is not None:
                    return KeptReply(**json.loads(self.cipher.decrypt(bytes(first.reply))))
                if timezone.now() > give_up_at:
                    raise Unavailable(
                        "You had already sent this form, and that has not finished. "
                        "Open its page again to see whether it was done."
                    )
                time.sleep(_PAUSE)
        return None

    def _claim(self) -> bool:
        now = timezone.now()
        finished = SentForm.objects.filter(browser=self.browser, reply__isnull=False)
        try:
            with transaction.atomic():
                self.row.filter(expires_at__lte=now).delete()
                SentForm.objects.create(
                    digest=self.digest, browser=self.browser, expires_at=now + KEPT_FOR
                )
                # Who does one thing, then another, then the first again, means it.
                finished.update(expires_at=now)
        except IntegrityError:
            return False
        return True

    def finish(self, reply: KeptReply, acted: bool) -> None:
        """A refusal goes only to the repeats that wait for it. Later ones are tried afresh."""
        if not acted and self.row.filter(awaited=False).delete()[0]:
            return
        sealed = self.cipher.encrypt(json.dumps(asdict(reply)).encode())
        now = timezone.now()
        self.row.update(reply=sealed, expires_at=now + KEPT_FOR if acted else now)


def _derive(purpose: str, text: str) -> bytes:
    return salted_hmac(f"affectboard.repeats.{purpose}", text, algorithm="sha256").digest()


def _all_that_was_sent(request: HttpRequest) -> str:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, content.hexdigest()])
    return json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])
