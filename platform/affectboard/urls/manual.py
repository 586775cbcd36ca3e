"""The addresses of the manual."""

from django.urls import URLPattern, path

from ..pages import manual

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = [
    path("manual/", manual.contents, name="manual"),
    path("manual/images/<str:name>", manual.picture, name="manual_picture"),
    path("manual/<slug:name>/", manual.page, name="manual_page"),
]
