"""Answer a request whose work may be long."""

import os
import time

from django.contrib import messages
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from affectboard_scoring import Problem

from ..errands.asking import ask, is_served, own_errand, stays_here
from ..errands.models import Errand
from ..errands.orders import Download, Order, Page, Work
from ..runtime.errors import Conflict, Missing, Unavailable
from ..runtime.sizes import PIECE
from .downloads import attachment, send_stored
from .signed_in import SignedInRequest

_PAUSE_SECONDS = 0.2


def run_errand(request: SignedInRequest, order: Order, wait: bool = False) -> HttpResponseBase:
    """Leads to the errand's page. Work that the request does itself raises its own refusals.

    With `wait`, the reply is the errand's file, as a program expects.
    """
    if not stays_here(order):
        errand = ask(request.user, order)
        return _awaited(request, errand) if wait else redirect(errand)
    ending = order.function(Work(request.user, order.challenge, order.file), **order.arguments)
    return go_to(request, ending) if isinstance(ending, Page) else _send_new(ending)


def go_to(request: SignedInRequest, page: Page) -> HttpResponse:
    messages.success(request, page.message)  # an empty one is dropped
    messages.warning(request, page.warning)
    return redirect(page.address)


def _send_new(download: Download) -> HttpResponseBase:
    file, name = download.file, download.name
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= PIECE:
        with file:
            return attachment(file.read(), name, download.content_type)
    response = FileResponse(
        file, as_attachment=True, filename=name, content_type=download.content_type
    )
    response.block_size = PIECE
    response["Cache-Control"] = "private, no-store"
    return response


def send_result(
    request: SignedInRequest, errand: Errand, resumable: bool = True
) -> HttpResponseBase:
    if not errand.download:
        raise Missing("That job has made no file.")
    response = send_stored(request, **errand.download, resumable=resumable)
    response["Cache-Control"] = "private, no-store"  # it may hold addresses and hidden scores
    return response


def problems_of(errand: Errand) -> list[Problem]:
    return [Problem(**one) for one in errand.refusal["problems"]] if errand.refusal else []


def _awaited(request: SignedInRequest, errand: Errand) -> HttpResponseBase:
    while not errand.ended:
        if not is_served():
            raise Unavailable("The site's worker has stopped. Ask again in a moment.")
        time.sleep(_PAUSE_SECONDS)
        errand = own_errand(request.user, errand.pk)
    if refusal := errand.refusal:
        message = " ".join([refusal["message"], *map(str, problems_of(errand))]).strip()
        raise (Unavailable if refusal["ours"] else Conflict)(message)
    # Each request makes a new file, whose rest would not fit the start of an earlier one.
    return send_result(request, errand, resumable=False)
