"""Lead a person back to the form whose request came to nothing."""

from collections.abc import Callable
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import is_valid_path
from django.utils.http import url_has_allowed_host_and_scheme

from .replies import is_api, mark_acted


def _form_page(request: HttpRequest) -> str:
    """The page of this site from which a form was sent, if the browser names one."""
    page = request.headers.get("Referer", "")
    if request.method != "POST" or is_api(request):
        return ""
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else ""


def back_to_form(request: HttpRequest, message: str) -> HttpResponseBase | None:
    if not (page := _form_page(request)):
        return None
    messages.error(request, message)
    return mark_acted(HttpResponseRedirect(page), False)


class ReturnMiddleware:
    """A button's address is not a page, so a sign-in must not lead on to it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if request.method == "POST" and _asks_to_sign_in(request, response):
            messages.warning(
                request, "You were signed out, so nothing was done. Sign in, and send it again."
            )
            page = urlsplit(_form_page(request) or request.get_full_path())
            way_back = page._replace(scheme="", netloc="").geturl()
            return mark_acted(redirect_to_login(way_back), False)
        if request.method == "GET" and response.status_code == 405 and not is_api(request):
            return HttpResponseRedirect(_page_above(request.path))
        return response


def _asks_to_sign_in(request: HttpRequest, response: HttpResponseBase) -> bool:
    location = response.get("Location")
    return bool(location) and location == redirect_to_login(request.get_full_path()).url


def _page_above(path: str) -> str:
    folders = (f"{parent}/" for parent in PurePosixPath(path).parents)
    return next((folder for folder in folders if is_valid_path(folder)), "/")
