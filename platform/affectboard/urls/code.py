"""The addresses of teams' code."""

from django.urls import URLPattern, path

from ..console import code as console
from ..pages import code as pages

of_challenge = [
    path("tracks/<slug:track>/code/", pages.upload, name="submit_code"),
    path("tracks/<slug:track>/code/<int:pk>/", pages.one_zip, name="submit_zip"),
    path("tracks/<slug:track>/code/<int:pk>/try/", pages.try_zip, name="try_zip"),
    path("code/<int:pk>/file", pages.zip_file, name="zip_file"),
    path("code/<int:pk>/delete/", pages.delete_zip, name="delete_zip"),
    path("console/code/", console.code, name="console_code"),
    path("console/code/<int:pk>/", console.run, name="console_code_run"),
    path("console/code/<int:pk>/stop/", console.stop, name="console_code_stop"),
    path("console/code/release/", console.release, name="console_code_release"),
]
of_site: list[URLPattern] = []
