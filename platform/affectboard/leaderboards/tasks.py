from ..celery import app
from .rebuilding import TASK, rank

app.task(rank, name=TASK)
