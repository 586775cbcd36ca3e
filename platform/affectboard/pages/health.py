"""Health checks, for whatever watches the site."""

from django.conf import settings
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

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


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not (
        settings.METRICS_TOKEN and constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}")
    ):
        raise Http404
    from ..operations.metrics import CONTENT_TYPE, exposition  # most sites never load this

    return HttpResponse(exposition(), CONTENT_TYPE, headers={"Cache-Control": "no-store"})


def _not_ready(part: str) -> JsonResponse:
    return JsonResponse({"ready": False, "problem": part}, status=503)
