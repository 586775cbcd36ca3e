"""Mail is stored with the change that it announces, and sent by a worker."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from .jobs import carry_out, wake_worker
from .models import OutgoingMail

logger = logging.getLogger(__name__)
_MOST_MESSAGES_AT_ONCE = 10


def absolute_url(path: str) -> str:
    return settings.SITE_URL + path


def queue_mail(addresses: Iterable[str], subject: str, body: str) -> None:
    queue_each(subject, dict.fromkeys(addresses, body))


def queue_each(subject: str, body_by_address: Mapping[str, str]) -> None:
    recipients = sorted(filter(None, body_by_address))
    # A long list is bulk work, so that nobody's sign-in link waits behind it.
    message_at = timezone.now() if len(recipients) <= _MOST_MESSAGES_AT_ONCE else None
    subject = " ".join(subject.split())
    mails = [
        OutgoingMail(to=to, subject=subject, body=body_by_address[to], message_at=message_at)
        for to in recipients
    ]
    for mail in OutgoingMail.objects.bulk_create(mails):
        if message_at:
            wake_worker(mail)


def deliver(mail_id: int) -> None:
    if mail := OutgoingMail.claim(mail_id):
        carry_out(mail, partial(_send, mail), partial(_give_up, mail))


def _send(mail: OutgoingMail) -> None:
    try:
        send_mail(mail.subject, mail.body, None, [mail.to])
    except Exception as fault:
        mail.held().update(error=repr(fault))  # the console counts these
        raise
    mail.held().delete()  # it may hold a link that signs someone in


def _give_up(mail: OutgoingMail, fault: Exception) -> None:
    logger.error("Mail %s could not be sent: %r", mail.pk, fault)
    mail.held().update(due_at=None, body="", error=repr(fault))
