"""What holds for every request: a bounded body, a strict content policy and plain refusals."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse

from affectboard_scoring import ChallengeError

from ..accounts.tokens import presented_token
from ..runtime import disk
from ..runtime.errors import Conflict, Denied, TooLarge, Unavailable
from ..runtime.sizes import CHALLENGE_ZIP_MB, DOCUMENT_MB, PART
from .replies import error_page, is_api
from .returning import back_to_form

logger = logging.getLogger(__name__)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; media-src 'self'; connect-src 'self'; "
    "form-action 'self' https://orcid.org; frame-ancestors 'none'; base-uri 'none'"
)
_ORDINARY_MB = 2
_BODY_MB = {
    "submit_archive": settings.MAX_UPLOAD_MB,
    "check_archive": settings.MAX_UPLOAD_MB,
    "submit": settings.MAX_UPLOAD_MB,
    "create_submission": settings.MAX_UPLOAD_MB,
    "check_file": settings.MAX_UPLOAD_MB,
    "submit_code": settings.MAX_UPLOAD_MB,
    "upload_code": settings.MAX_UPLOAD_MB,
    "licence": DOCUMENT_MB,
    "sign_licence": DOCUMENT_MB,
    "new_challenge": CHALLENGE_ZIP_MB,
    "console_data": CHALLENGE_ZIP_MB,
    "console_pictures": DOCUMENT_MB,
    "console_correct_file": settings.MAX_UPLOAD_MB,
    "start": settings.MAX_UPLOAD_MB,
    "start_confirm": settings.MAX_UPLOAD_MB,
    "paper": DOCUMENT_MB,
    "hand_in_paper": DOCUMENT_MB,
    "put_part": PART // 1_000_000 + 1,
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
        # The API reads no body before its token.
        if not is_api(request) and not request.user.is_authenticated:
            most = min(most, DOCUMENT_MB)
        if measure := request.META.get("affectboard.measure"):  # it is chunked
            try:
                if most > _ORDINARY_MB and _lacks_its_token(request):
                    return None
                length = measure(most * 1_000_000)
            except (OperationalError, InterfaceError, Unavailable) as error:
                return self.process_exception(request, error)
        if int(length) > most * 1_000_000:
            return refusal(
                request, TooLarge(f"The upload is larger than the limit of {most:,} MB.")
            )
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        if disk.is_full(error):
            return refusal(request, disk_full(error))
        if isinstance(error, OperationalError | InterfaceError):
            return refusal(request, database_down(error))
        if isinstance(error, Http404):
            return back_to_form(request, "That is no longer there, so nothing was done.")
        if isinstance(error, ChallengeError):  # a track's metric or kind is not installed
            error = Conflict(str(error))
        if isinstance(error, Denied):
            return back_to_form(request, str(error)) or refusal(request, error)
        return None


def _lacks_its_token(request: HttpRequest) -> bool:
    if not is_api(request) or request.user.is_authenticated:
        return False
    return presented_token(request.headers.get("Authorization", "")) is None


def disk_full(error: BaseException) -> Unavailable:
    logger.error("A disk is full. Run `affectboard-admin doctor`. %r", error)
    return disk.DiskFull()


def database_down(error: Exception) -> Unavailable:
    if disk.is_full(error):
        return disk_full(error)
    logger.error("The database did not answer: %r", error)
    return Unavailable(
        "The site's database is not answering. "
        "Send the same again in a moment; a repeat costs nothing."
    )


def refusal(request: HttpRequest, error: Denied) -> HttpResponseBase:
    if is_api(request):
        response: HttpResponseBase = JsonResponse(
            {"code": error.code, "detail": str(error)}, status=error.status
        )
    else:
        response = error_page(request, error.status, str(error))
    if error.status in (429, 503):
        response["Retry-After"] = "5"
    return response
