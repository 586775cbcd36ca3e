"""The pages that Django shows when a request fails."""

import sys

from django.http import HttpRequest, HttpResponseBase

from ..runtime import disk
from ..runtime.errors import Denied
from ..web.middleware import refusal
from ..web.replies import error_page
from ..web.returning import back_to_form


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
    if disk.is_full(sys.exception()):  # outside a view, as while a form or session is stored
        return refusal(request, disk.DiskFull())
    return _error(
        request, 500, "server_error", "The fault is logged. Sending the same again costs nothing."
    )
