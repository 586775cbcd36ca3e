"""Mail waits in the database until a server takes it."""

from django.core import mail as django_mail
from django.utils import timezone

from affectboard.celery import MAIL
from affectboard.runtime.mail import queue_mail
from affectboard.runtime.models import OutgoingMail
from tests.support.services import free_port
from tests.support.world import work


def test_mail_is_tried_again_until_a_server_takes_it(db, settings):
    printed = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST = "127.0.0.1"
    settings.EMAIL_PORT = free_port()
    queue_mail(["a@example.org"], "One\r\nBcc: b@example.org", "Text")
    work([MAIL])
    assert OutgoingMail.objects.get().due_at > timezone.now()
    settings.EMAIL_BACKEND = printed
    OutgoingMail.objects.update(due_at=timezone.now())
    work([MAIL])
    assert [(sent.recipients(), sent.subject) for sent in django_mail.outbox] == [
        (["a@example.org"], "One Bcc: b@example.org")
    ]
    assert not OutgoingMail.objects.exists()
