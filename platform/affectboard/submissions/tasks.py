from ..celery import app
from .evaluation import evaluate
from .models import Evaluation, ScorerCall
from .scorer_calls import answer_call

app.task(evaluate, name=Evaluation.task)
app.task(answer_call, name=ScorerCall.task)
