"""The manual: its contents, pages and pictures."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from ..web import manual


@require_safe
def contents(request: HttpRequest) -> HttpResponse:
    return render(request, "manual/contents.html", {"guides": manual.guides()})


@require_safe
def page(request: HttpRequest, name: str) -> HttpResponse:
    found = manual.pages().get(name)
    if found is None:
        raise Http404
    html = found.rendered.html.replace("<pre>", '<pre tabindex="0">')  # so that keys can scroll it
    context = {"guides": manual.guides(), "shown": found, "text": mark_safe(html)}
    return render(request, "manual/page.html", context)


@require_safe
@cache_control(public=True, max_age=3600)
def picture(request: HttpRequest, name: str) -> HttpResponse:
    found = manual.pictures().get(name)
    if found is None:
        raise Http404
    return HttpResponse(found.read_bytes(), content_type="image/png")
