"""The addresses of starting a challenge in the browser, and of correcting one file."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
