"""The addresses of the data at a glance."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
