from ..celery import app
from .mail import deliver
from .models import OutgoingMail

app.task(deliver, name=OutgoingMail.task)
