"""The addresses of deleting, copying and exporting a challenge."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
