from ..celery import app
from ..server.side_process import look_at_once
from .asking import OFFER
from .models import Errand
from .running import run

app.task(run, name=Errand.task)
app.task(look_at_once, name=OFFER)
