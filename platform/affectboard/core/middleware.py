"""What holds for every request: a bounded body, a strict content policy, and refusals in plain words."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from .errors import Denied, TooLarge, Unavailable
from .pages import error_page

logger = logging.getLogger(__name__)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self' https://orcid.org; frame-ancestors 'none'; base-uri 'none'"
)
DOCUMENT_MB = 20
CHALLENGE_ZIP_MB = 1_000
_ORDINARY_MB = 2
_BODY_MB = {
    "submit": settings.MAX_UPLOAD_MB,
    "create_submission": settings.MAX_UPLOAD_MB,
    "check_file": settings.MAX_UPLOAD_MB,
    "licence": DOCUMENT_MB,
    "sign_licence": DOCUMENT_MB,
    "new_challenge": CHALLENGE_ZIP_MB,
    "console_data": CHALLENGE_ZIP_MB,
}


class GuardMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponseBase | None:
        """Runs before the CSRF check, which would read the whole body."""
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length.isdecimal() or not request.resolver_match:
            return None
        most = _BODY_MB.get(request.resolver_match.url_name or "", _ORDINARY_MB)
        if (
            not _is_api(request) and not request.user.is_authenticated
        ):  # the API reads no body before its token
            most = min(most, DOCUMENT_MB)
        if int(length) > most * 1_000_000:
            return refusal(
                request, TooLarge(f"The upload is larger than the limit of {most:,} MB.")
            )
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        if isinstance(error, OperationalError | InterfaceError):
            return refusal(request, database_down(error))
        if not isinstance(error, Denied):
            return None
        back = request.headers.get("Referer", "")
        if (
            request.method == "POST"
            and not _is_api(request)
            and url_has_allowed_host_and_scheme(back, request.get_host())
        ):
            messages.error(request, str(error))
            return redirect(back)
        return refusal(request, error)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def database_down(error: Exception) -> Unavailable:
    logger.error("The database did not answer: %r", error)
    return Unavailable(
        "The site's database is not answering. Send the same again in a moment; a repeat costs nothing."
    )


def refusal(request: HttpRequest, error: Denied) -> HttpResponseBase:
    if _is_api(request):
        response: HttpResponseBase = JsonResponse(
            {"code": error.code, "detail": str(error)}, status=error.status
        )
    else:
        response = error_page(request, error.status, str(error))
    if error.status in (429, 503):
        response["Retry-After"] = "5"
    return response
