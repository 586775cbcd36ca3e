"""Template filters for scores."""

from django import template

from affectboard_scoring.contract.rounding import interval_text

register = template.Library()
register.filter("interval", interval_text)
