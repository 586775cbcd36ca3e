from django.utils import timezone

from affectboard_baselines import INSTALL_HINT, can_train, install_note

from ..celery import app
from .models import BaselineRun, Shard


def train(run_id: int) -> None:
    if (run := BaselineRun.claim(run_id)) is None:
        return
    if can_train():
        from .work import perform

        perform(run, share_out=True)
    else:
        run.held().update(
            status=run.Status.FAILED,
            due_at=None,
            finished_at=timezone.now(),
            error=install_note() or INSTALL_HINT,
        )


def extract(shard_id: int) -> None:
    if shard := Shard.claim(shard_id):
        from . import work

        work.extract(shard)


app.task(train, name=BaselineRun.task)
app.task(extract, name=Shard.task)
