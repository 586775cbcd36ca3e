"""Health checks, for whatever watches the site."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from ..runtime import storage
from ..runtime.models import Heartbeat


def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def ready(request: HttpRequest) -> JsonResponse:
    """Ready means that an upload would be kept.

    That takes no broker and no worker, so those are only reported.
    """
    try:
        queues = sorted(Heartbeat.served_queues())
        storage.exists("ready")
    except Exception:
        connection.close()
        return JsonResponse({"ready": False}, status=503)
    return JsonResponse({"ready": True, "queues_with_workers": queues})
