"""The data at a glance. The public sees its counts, and whoever may have the data sees all."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from affectboard_scoring.contract.report import Value

from ..celery import SCORING
from ..challenges.access import find_challenge, find_track, is_organizer
from ..glance.facts import SIDE_LENGTH, Choice, Facts, LabelMap, Number, Spread
from ..glance.reading import described, status_of
from ..participation.licences import admission_of
from ..runtime.models import Heartbeat
from ..web.challenge_pages import challenge_page

_MOST_NUMBERS = 40
_MOST_TALLIES = 50
_COLOURS = 10


@require_safe
def glance(request: HttpRequest, slug: str, track: str = "") -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    tracks = list(challenge.tracks.all())
    shown = find_track(challenge, track or tracks[0].slug)
    admission = admission_of(request.user, challenge)
    licensed = admission.admitted or is_organizer(request.user, challenge)
    context: dict[str, Any] = {"tracks": tracks, "track": shown, "admission": admission}
    found = described(challenge, challenge.labels_id or 0, shown.slug)
    if found is None:
        context["making"] = status_of(challenge.labels_id or 0)
        context["has_worker"] = SCORING in Heartbeat.served_queues()
    elif found.is_released:
        context["header"], context["rows"] = found.counts(with_rare_values=licensed)
        context["counts_note"] = found.counts_note(with_rare_values=licensed)
        if licensed:
            context["labels"] = _labels(found.pk, found.facts)
    return challenge_page(request, challenge, "glance/page.html", **context)


def _labels(pk: int, facts: Facts) -> dict[str, Any]:
    matrix = facts.correlations
    return {
        "pk": pk,
        "row": facts.row,
        "map": facts.map and _map(facts.map),
        "numbers": [_number(number) for number in facts.numbers[:_MOST_NUMBERS]],
        "all_numbers": len(facts.numbers),
        "choices": [_choice(choice) for choice in facts.choices],
        "correlations": matrix,
        "correlation_rows": matrix
        and list(zip(matrix.names, map(_cells, matrix.rows), strict=True)),
    }


def _map(drawn: LabelMap) -> dict[str, Any]:
    """One path for each colour, since thousands of elements would be slow to render."""
    points = [(x, SIDE_LENGTH - y) for x, y in zip(drawn.x, drawn.y, strict=True)]
    members: list[list[int]] = [[] for _ in drawn.legend]
    for number, group in enumerate(drawn.groups):
        members[group].append(number)
    groups = [
        {
            "name": name,
            "colour": place % _COLOURS,
            "count": len(numbers),
            "first": numbers[0],
            "path": "".join("M{} {}h0".format(*points[number]) for number in numbers),
        }
        for place, (name, numbers) in enumerate(zip(drawn.legend, members, strict=True))
    ]
    return {
        "method": drawn.method,
        "count": len(points),
        "out_of": drawn.out_of,
        "axes": [(axis.name, f"{axis.low:.4g}", f"{axis.high:.4g}") for axis in drawn.axes],
        "groups": groups,
        "largest_first": sorted(groups, key=lambda group: -len(str(group["path"]))),
        "data": {"points": points, "groups": drawn.groups, "legend": drawn.legend},
    }


def _number(number: Number) -> dict[str, Any]:
    return {
        "name": number.name,
        "ends": (f"{number.low:.4g}", f"{number.high:.4g}"),
        "spreads": [(one, _outline(one), _in_words(one)) for one in number.spreads],
    }


def _outline(spread: Spread) -> str:
    """Of a histogram, which fills a square of 100 whatever the size of its split."""
    width, tallest = 100 / len(spread.bins), max(spread.bins)
    steps = (f"V{100 - 100 * count / tallest:.0f}h{width:g}" for count in spread.bins)
    return f"M0 100{''.join(steps)}V100"


def _in_words(spread: Spread) -> str:
    return f"mean {spread.mean:.4g}, SD {spread.deviation:.3g}"


def _choice(choice: Choice) -> dict[str, Any]:
    tallies = choice.tallies
    if len(tallies) > _MOST_TALLIES:
        tallies = sorted(tallies, key=lambda one: -sum(one.counts.values()))[:_MOST_TALLIES]
    largest = max(sum(tally.counts.values()) for tally in tallies) or 1
    return {
        "title": choice.title,
        "splits": list(tallies[0].counts),
        "out_of": len(choice.tallies),
        "rows": [
            (one.name, one.counts.values(), round(100 * sum(one.counts.values()) / largest))
            for one in tallies
        ],
    }


def _cells(row: list[Value]) -> SafeString:
    """Only numbers go in. A template's loop over 1,600 cells would take most of the page's time."""
    return mark_safe("".join(map(_cell, row)))


def _cell(value: Value) -> str:
    if value is None:
        return "<td>n/a</td>"
    shade = f"{'up' if value > 0 else 'down'}-{min(int(abs(value) * 5), 4)}"
    return f'<td class="{shade}">{value:z.2f}</td>'
