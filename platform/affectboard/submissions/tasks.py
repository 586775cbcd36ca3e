from ..celery import app
from .evaluation import evaluate
from .models import Evaluation

app.task(evaluate, name=Evaluation.task)
