"""Health checks and error pages."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from . import storage
from .errors import Denied
from .middleware import refusal
from .models import Heartbeat
from .pages import error_page
from .returning import back_to_form


def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def ready(request: HttpRequest) -> JsonResponse:
    """Ready means that an upload would be kept. That takes no broker and no worker, so those are only reported."""
    try:
        queues = sorted(Heartbeat.served_queues())
        storage.exists("ready")
    except Exception:
        connection.close()
        return JsonResponse({"ready": False}, status=503)
    return JsonResponse({"ready": True, "queues_with_workers": queues})


def _error(request: HttpRequest, status: int, code: str, message: str) -> HttpResponseBase:
    error = Denied(message)
    error.status, error.code = status, code
    return refusal(request, error)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    return error_page(
        request, 400, "Check the address. If you run this site, check AFFECTBOARD_URL.", bare=True
    )


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    return _error(
        request, 403, "not_allowed", str(exception) or "This is not open to your account."
    )


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    """Signing in, in any tab, outdates the forms that were open."""
    expired = "The form had expired, so nothing was done."
    back = back_to_form(request, f"{expired} Send it again.")
    return back or _error(request, 403, "stale_form", f"{expired} Go back and reload it.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    return _error(request, 404, "not_found", "It does not exist, or is not open to your account.")


def server_error(request: HttpRequest) -> HttpResponseBase:
    return _error(
        request, 500, "server_error", "The fault is logged. Sending the same again costs nothing."
    )
