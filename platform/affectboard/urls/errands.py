"""The addresses of an organizer's long work."""

from django.urls import URLPattern, path

from ..console import errands

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = [
    path("jobs/<int:pk>/", errands.errand, name="errand"),
    path("jobs/<int:pk>/file", errands.result, name="errand_result"),
]
