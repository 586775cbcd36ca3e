"""The addresses of teams' papers."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
