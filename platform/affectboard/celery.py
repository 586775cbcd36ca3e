"""The Celery app. The database is the record of all work; a message only says where to look."""

from typing import Any

from celery import Celery
from django.conf import settings

SCORING, MAIL, TRAINING = QUEUES = ("scoring", "mail", "training")
# Their workers run containers: organizers' scorers, which are short, and teams' code.
SCORERS, CODE, CODE_GPU = CONTAINER_QUEUES = ("scorers", "code", "code-gpu")
ALL_QUEUES = (*QUEUES, *CONTAINER_QUEUES)
LONG_QUEUES = (TRAINING, CODE, CODE_GPU)  # a job may take hours
# No worker serves these. A scoring worker starts a process for their jobs while there are any.
SIDE, ERRANDS = "side", "errands"

_TRANSPORT_OPTIONS: dict[str, dict[str, Any]] = {
    "filesystem": {
        "data_folder_in": str(settings.HOME / "queue/messages"),
        "data_folder_out": str(settings.HOME / "queue/messages"),
        "control_folder": str(settings.HOME / "queue/control"),
        "polling_interval": 0.02,
    },
    "redis": {"socket_connect_timeout": 1, "socket_timeout": 5},
    "amqp": {"read_timeout": 5, "write_timeout": 5},
}

app = Celery("affectboard", broker=settings.BROKER_URL)
app.conf.update(
    broker_transport_options=next(
        (
            options
            for scheme, options in _TRANSPORT_OPTIONS.items()
            if settings.BROKER_URL.startswith(scheme)
        ),
        {},
    ),
    broker_connection_timeout=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_heartbeat=0,  # a worker busy with one long task could not answer them
    task_publish_retry=False,
    task_default_queue=SCORING,
    task_ignore_result=True,
    # Messages are acknowledged before their work begins; see server/consumer.py. Leases in the
    # database replace late acknowledgement, so neither Redis's visibility timeout nor RabbitMQ's
    # consumer timeout can interrupt hours of training.
    task_acks_late=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)
if settings.BROKER_URL.startswith("filesystem"):
    app.conf.broker_transport = "affectboard.runtime.folder_transport:Transport"
app.autodiscover_tasks(
    lambda: [name for name in settings.INSTALLED_APPS if name.startswith("affectboard.")]
)
