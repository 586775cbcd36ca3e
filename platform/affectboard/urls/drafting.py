"""The addresses of starting a challenge in the browser, and of correcting one file."""

from django.urls import URLPattern, path

from ..console import data, starting

of_challenge: list[URLPattern] = [
    path("console/data/correct/", data.correct_file, name="console_correct_file"),
    path("console/data/definition.zip", data.definition, name="console_definition"),
]
of_site: list[URLPattern] = [
    path("new/tables/", starting.start, name="start"),
    path("new/<int:pk>/", starting.confirm, name="start_confirm"),
    path("new/<int:pk>/<slug:track>/<slug:split>.csv", starting.sample, name="start_sample"),
    path("new/<int:pk>/challenge.toml", starting.definition, name="start_definition"),
    path("new/<int:pk>/discard/", starting.discard, name="start_discard"),
]
