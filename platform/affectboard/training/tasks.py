from django.utils import timezone

from affectboard_baselines import INSTALL_HINT

from ..celery import app
from .models import BaselineRun, Shard


def train(run_id: int) -> None:
    if run := BaselineRun.claim(run_id):
        try:
            from .work import perform
        except ModuleNotFoundError:
            run.held().update(
                status=run.Status.FAILED,
                due_at=None,
                finished_at=timezone.now(),
                error=INSTALL_HINT,
            )
        else:
            perform(run, share_out=True)


def extract(shard_id: int) -> None:
    if shard := Shard.claim(shard_id):
        from . import work

        work.extract(shard)


app.task(train, name=BaselineRun.task)
app.task(extract, name=Shard.task)
