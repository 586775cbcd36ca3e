from ..celery import app
from .jobs import make
from .models import Glance

app.task(make, name=Glance.task)
