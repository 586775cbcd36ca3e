"""Template filters for scores."""

from django import template

from ...places import interval_text

register = template.Library()
register.filter("interval", interval_text)
