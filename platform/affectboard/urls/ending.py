"""The addresses of deleting, copying and exporting a challenge."""

from django.urls import URLPattern, path

from ..console import ending

of_challenge: list[URLPattern] = [
    path("console/ending/", ending.ending, name="console_ending"),
    path("console/ending/site.zip", ending.static_site, name="console_ending_site"),
    path("console/ending/copy/", ending.copy, name="console_ending_copy"),
    path("console/ending/delete/", ending.delete, name="console_ending_delete"),
]
of_site: list[URLPattern] = []
