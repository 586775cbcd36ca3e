from ..celery import app
from .ranking import TASK, rank

app.task(rank, name=TASK)
