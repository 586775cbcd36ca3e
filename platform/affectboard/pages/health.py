"""Health checks, for whatever watches the site."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from ..runtime import disk, storage
from ..runtime.models import Heartbeat


def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def ready(request: HttpRequest) -> JsonResponse:
    """Ready means that an upload would be kept.

    That takes no broker and no worker, so those are only reported.
    """
    if disk.least_free() < disk.RESERVE:
        return _not_ready("disk")
    try:
        queues = sorted(Heartbeat.served_queues())
    except Exception:
        connection.close()
        return _not_ready("database")
    try:
        storage.require_reachable()
    except OSError:
        return _not_ready("storage")
    return JsonResponse({"ready": True, "queues_with_workers": queues})


def _not_ready(part: str) -> JsonResponse:
    return JsonResponse({"ready": False, "problem": part}, status=503)
