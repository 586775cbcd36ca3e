"""Make every form of the site, allauth's too, act once."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, UnreadablePostError

from ..runtime.errors import Unavailable
from ..web.forms import received_at
from ..web.middleware import database_down, refusal
from ..web.replies import has_acted, is_api
from .sending import KeptReply, Sending, session_of

logger = logging.getLogger(__name__)
DOUBLE_CLICK_SECONDS = 10
_FIRST, _COOKIES = "affectboard.first_sending", "affectboard.kept_cookies"


class RepeatMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if sending := request.META.pop(_FIRST, None):
            _finish(sending, request, response)
        # The browser has dropped the first reply, and with it perhaps a new session. These
        # cookies are set last, since Django deletes that of a session which it finds ended.
        for name, cookie in request.META.pop(_COOKIES, {}).items():
            response.cookies.pop(name, None)
            response.cookies.load(cookie)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponseBase | None:
        """Runs after the limit on the body, and before the CSRF check: a sign-in that
        succeeded has outdated its own form."""
        if not _is_form(request):
            return None
        sending = Sending(request)
        try:
            reply = sending.earlier_reply()
        except Unavailable as error:
            return refusal(request, error)
        except (OperationalError, InterfaceError) as error:
            return refusal(request, database_down(error))
        if reply is None:
            request.META[_FIRST] = sending
            return None
        return _repeat(request, reply) if session_of(request) in reply.sessions else None


def _is_form(request: HttpRequest) -> bool:
    if request.method != "POST" or is_api(request):
        return False
    if settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return False
    try:
        received_at(request)  # before any wait for the database, which must cost no deadline
    except UnreadablePostError:
        return False
    return "csrfmiddlewaretoken" in request.POST


def _repeat(request: HttpRequest, reply: KeptReply) -> HttpResponse:
    response = reply.without_cookies()
    if has_acted(response) and time.time() - reply.made_at > DOUBLE_CLICK_SECONDS:
        reply.cookies.pop(CookieStorage.cookie_name, None)  # its "Saved" may no longer be true
        messages.info(request, "You had already sent that form, so nothing was done again.")
    request.META[_COOKIES] = reply.cookies
    return response


def _finish(sending: Sending, request: HttpRequest, response: HttpResponseBase) -> None:
    try:
        if isinstance(response, HttpResponse):
            sending.finish(KeptReply.of(request, response), has_acted(response))
        else:  # a download cannot be kept
            sending.row.delete()
    except (OperationalError, InterfaceError) as error:
        logger.error("A form's reply could not be kept: %r", error)  # it is sent all the same
