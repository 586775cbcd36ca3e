from ..celery import app
from .models import Run
from .work import run_next

app.task(run_next, name=Run.task)
