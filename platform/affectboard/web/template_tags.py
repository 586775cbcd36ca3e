"""Template tags and filters that every page may use."""

from datetime import datetime
from typing import Any

from django import template
from django.template.context import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from affectboard_scoring.contract.rounding import interval_text, score_text

from ..papers.handing_in import owed_by
from ..participation.teams import team_of
from ..runtime.mail import absolute_url
from ..runtime.markdown import render
from ..runtime.text import ANYWHERE_ON_EARTH, utc_text
from ..submissions.answers import in_order
from ..website.contents import Contents
from .help_links import help_for
from .manual import address_of

register = template.Library()
register.simple_tag(static)
register.filter("score", score_text)
register.filter("interval", interval_text)
register.filter(in_order)
register.simple_tag(absolute_url)
register.simple_tag(address_of, name="manual")
register.simple_tag(help_for)


@register.filter
def markdown(text: str) -> SafeString:
    """For anyone's text. Pictures become links."""
    return mark_safe(render(text).html)


@register.filter
def markdown_of(text: str, contents: Contents) -> SafeString:
    """For an organizer's text, which may show the challenge's pictures and link to its pages."""
    return contents.html(text)


@register.filter
def licence_of(text: str, contents: Contents) -> SafeString:
    """Its links start from where the licence lies in the folder."""
    return contents.html(text, contents.website.licence_path)


@register.filter
def when(moment: datetime | str) -> SafeString:
    """In UTC; the page's script shows it in the viewer's zone."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return format_html(
        '<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), utc_text(moment)
    )


@register.filter
def deadline(moment: datetime) -> SafeString:
    anywhere = moment.astimezone(ANYWHERE_ON_EARTH).strftime("%Y-%m-%d %H:%M:%S")
    html = (
        '{} <small class="nowrap">({} <abbr title="Anywhere on Earth, UTC-12">AoE</abbr>)</small>'
    )
    return format_html(html, when(moment), anywhere)


@register.simple_tag(takes_context=True)
def tab(context: Context, title: str, view: str, *arguments: str, also: str = "") -> SafeString:
    """A link in a row of tabs.

    It is marked if it leads here, or to a view whose name starts with a word of `also`.
    """
    match = context["request"].resolver_match
    here = match and (match.url_name == view or match.url_name.startswith(tuple(also.split())))
    current = mark_safe(' aria-current="page"') if here else ""
    return format_html('<a href="{}"{}>{}</a>', reverse(view, args=arguments), current, title)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@register.filter
def span(seconds: float) -> str:
    """A limit or a rounded time, in the largest unit that it fills."""
    unit, name = next(((n, s) for n, s in ((3600, "h"), (60, "min")) if not seconds % n), (1, "s"))
    return f"{seconds / unit:g}\N{NO-BREAK SPACE}{name}"


@register.inclusion_tag("papers/owed.html", takes_context=True)
def owed(context: Context) -> dict[str, Any]:
    """The paper and answers that the viewer's team has yet to give."""
    challenge = context["challenge"]
    if not (challenge.paper_deadline or challenge.submission_fields):
        return {}
    team = team_of(context["request"].user, challenge)
    if team is None or team.disqualified_at:
        return {}
    return {"challenge": challenge, "owed": owed_by(team)}
