from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from affectboard.backups.models import Backup
from affectboard.runtime import storage, tallies
from affectboard.runtime.models import Tally, Worker
from affectboard.submissions.models import Evaluation
from tests.support.world import browser, work

TOKEN = {"Authorization": "Bearer a token"}


def scrape():
    reply = browser().get("/metrics", headers=TOKEN)
    return {
        (one.name.removeprefix("affectboard_"), *one.labels.values()): one.value
        for family in text_string_to_metric_families(reply.text)
        for one in family.samples
    }


@pytest.mark.parametrize(
    ("token", "sent", "status"),
    [("", "Bearer ", 404), ("", "", 404), ("a", "Bearer b", 404), ("a", "Bearer a", 200)],
)
def test_metrics_take_the_operators_token(db, settings, token, sent, status):
    settings.METRICS_TOKEN = token
    assert browser().get("/metrics", headers={"Authorization": sent}).status_code == status


def test_metrics_follow_the_work_of_every_process_and_name_nobody(world, settings):
    settings.METRICS_TOKEN, now = "a token", timezone.now()
    tallies.save()
    Tally.objects.all().delete()
    with CaptureQueriesContext(connection) as when_empty:
        assert scrape()["jobs_total", "Evaluation", "failed"] == 0
    queries = len(when_empty)
    lost, *_ = (world.submit(world.captain()) for _ in range(3))
    storage.discard(lost.stored)
    lost.evaluations.update(due_at=now - timedelta(hours=1))
    for name, seconds in (("a", 0), ("b", 0), ("gone", 60)):
        Worker(name, name, ["scoring"], 123, now - timedelta(seconds=seconds)).save()
    found = scrape()
    assert (found["queue_waiting_jobs", "scoring"], found["queue_workers", "scoring"]) == (3, 2)
    assert 3600 <= found["queue_longest_wait_seconds", "scoring"] < 7200
    assert found["disk_free_bytes", "b"] == 123 and ("disk_free_bytes", "gone") not in found

    work()
    tallies.save()
    tallies.count(Evaluation(), tallies.DONE, 7200)  # as another process would add
    tallies.save()
    Backup.objects.create(started_at=now, finished_at=now)
    with CaptureQueriesContext(connection) as when_busy:
        found = scrape()
    assert len(when_busy) == queries
    assert [found["jobs_total", "Evaluation", how] for how in tallies.OUTCOMES] == [3, 0, 1]
    buckets = [found["job_seconds_bucket", "Evaluation", bound] for bound in ("3600.0", "+Inf")]
    assert buckets == [2, 3] and found["job_seconds_sum", "Evaluation"] > 7200
    assert found["queue_waiting_jobs", "scoring"] == 0
    assert found["backup_timestamp_seconds",] == pytest.approx(now.timestamp(), abs=1)
    assert world.slug not in str(found) and "example.org" not in str(found)
