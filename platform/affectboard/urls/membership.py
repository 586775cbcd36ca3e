"""The addresses of the changes that organizers make to teams and to their own circle."""

from django.urls import URLPattern

of_challenge: list[URLPattern] = []
of_site: list[URLPattern] = []
