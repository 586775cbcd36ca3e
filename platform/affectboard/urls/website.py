"""The addresses of a challenge's own pages, and of their editor."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
