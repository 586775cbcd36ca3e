"""Mail is stored with the change that it announces, and sent by a worker."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from .jobs import ring
from .models import OutgoingMail

logger = logging.getLogger(__name__)
MOST_TRIES = 30
_MOST_RUNG_AT_ONCE = 10


def absolute(path: str) -> str:
    return settings.SITE_URL + path


def queue_mail(addresses: Iterable[str], subject: str, body: str) -> None:
    recipients = sorted(set(filter(None, addresses)))
    rung_at = (
        timezone.now() if len(recipients) <= _MOST_RUNG_AT_ONCE else None
    )  # a long list is left to the sweep
    subject = " ".join(subject.split())
    mails = [OutgoingMail(to=to, subject=subject, body=body, rung_at=rung_at) for to in recipients]
    for mail in OutgoingMail.objects.bulk_create(mails):
        if rung_at:
            ring(mail)


def deliver(mail_id: int) -> None:
    mail = OutgoingMail.claim(mail_id)
    if mail is None:
        return
    try:
        send_mail(mail.subject, mail.body, None, [mail.to])
    except Exception as error:
        logger.warning("Mail %s was not sent at try %s: %r", mail.pk, mail.tries, error)
        pause = timedelta(seconds=min(5 * 2**mail.tries, 3600))
        if mail.tries < MOST_TRIES:
            mail.held().update(due_at=timezone.now() + pause, error=repr(error))
        else:
            mail.held().update(due_at=None, body="", error=repr(error))
    else:
        mail.held().delete()  # it may hold a link that signs someone in
