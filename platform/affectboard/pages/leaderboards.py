import zlib
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe
from msgspec import structs

from affectboard_scoring.contract.rounding import score_text

from ..challenges.access import board_phase, find_challenge, is_organizer
from ..challenges.combinations import shows_combined_intervals
from ..challenges.models import Challenge, Phase, Track
from ..challenges.visibility import FINAL, FROZEN, LIVE, visibility_of
from ..leaderboards.entries import Entry, Owner
from ..leaderboards.reading import Column, VisibleBoard, board_for, combined_boards, find_subject
from ..participation.teams import team_of
from ..web.caching import cached
from ..web.paging import page_of
from .charts import Scale, line_chart

BOARD_TITLES = {LIVE: "Public part", FROZEN: "As frozen", FINAL: "Private part"}


def _shared_context(
    request: HttpRequest, challenge: Challenge, phases: list[Phase]
) -> dict[str, Any]:
    team = team_of(request.user, challenge)
    phase = board_phase(phases, request.GET.get("phase", ""))
    return {
        "challenge": challenge,
        "phases": phases,
        "phase": phase,
        "combinations": list(combined_boards(phase).values()),
        "tracks": phase.own_tracks(),
        "organizer": is_organizer(request.user, challenge),
        "own_team": team.pk if team else 0,
    }


def _live(request: HttpRequest, page: str, part: str, context: dict[str, Any]) -> HttpResponse:
    """A page whose `part` asks for itself every second, and is sent again only if it changed."""
    query = request.GET.copy()
    seen = query.pop("seen", [None])[-1]
    phase = context["phase"]
    context["frame"] = frame = f"{phase.slug}-{'final' if phase.published_at else 'live'}"
    if query.pop("frame", [frame])[-1] != frame:  # what stands around the part is out of date too
        return HttpResponse(status=205, headers={"HX-Refresh": "true"})
    request.GET = query  # type: ignore[assignment]
    html = render_to_string(part, context, request)
    context |= {"part": html, "seen": str(zlib.crc32(html.encode()))}
    if seen == context["seen"]:
        return HttpResponse(status=204, content_type="text/html")
    return render(request, "leaderboards/live.html" if seen else page, context)


@require_safe
@cached
def leaderboard(request: HttpRequest, slug: str, track: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    subjects = find_subject(challenge, track, request.GET.get("phase", ""))
    context = _shared_context(request, challenge, list(subjects))
    phase = context["phase"]
    context["subject"] = found = subjects[phase]
    organizer = context["organizer"]
    name = request.GET.get("board", "")
    if name == FROZEN and (phase.published_at or not phase.freezes):  # the freeze is over
        return redirect(f"{request.path}?phase={phase.slug}")
    context["board"] = board = board_for(phase, found, organizer, name)
    context["published"] = [
        {**figure, "score": figure[phase.split]}
        for figure in (found.published if isinstance(found, Track) else [])
        if figure.get(phase.split) is not None
    ]
    if board:
        names = visibility_of(phase, organizer).boards
        context["boards"] = [
            (name, BOARD_TITLES[name] if phase.private_share or name != LIVE else "Live")
            for name in names
        ]
        context |= _status(board)
        context["intervals"] = not board.combination or shows_combined_intervals(phase, organizer)
        context |= _table(request, board, context["own_team"]) | {"chart": _timeline(board)}
    return _live(request, "leaderboards/board.html", "leaderboards/table.html", context)


def _status(board: VisibleBoard) -> dict[str, Any]:
    which_part = (
        "Scores are on the private part of the test set, which decides the ranking."
        if board.name == FINAL
        else "Scores are on the public part of the test set. The private part decides the ranking."
    )
    return {
        "only_organizers": board.name not in visibility_of(board.phase, organizer=False).boards,
        "which_part": which_part if board.phase.private_share else "",
    }


def _table(request: HttpRequest, board: VisibleBoard, own_team: int) -> dict[str, Any]:
    sort = request.GET.get("sort", "")
    sorted_by = board.column(sort)
    columns = [*board.metric_columns, *board.track_columns]
    if sorted_by.name not in [column.name for column in columns]:
        columns = [columns[0], sorted_by]
    page = page_of(request, board.listing(sort, request.GET.get("q", "")))
    own = board.of_team(own_team)
    official = board.official
    pinned = [own] if own and not any(entry is own for entry in page) else []
    entries = [*pinned, *page]
    ends = (end for entry in entries for end in [entry.score, *(entry.interval or [])])
    scale = Scale.spanning([*ends, official.score if official else None])
    rows = [
        {
            "entry": entry,
            "pinned": bool(pinned) and entry is own,
            "bar": entry.interval
            and [scale(value) for value in (entry.score or 0, *entry.interval)],
            "others": [(column, _cell(column, entry)) for column in columns[1:]],
        }
        for entry in entries
    ]
    targets = board.target_columns if len(board.ranking.targets) > 1 else []
    return {
        "page": page,
        "rows": rows,
        "columns": columns,
        "sorted_by": sorted_by,
        "sort_choices": [*board.metric_columns, *targets, *board.track_columns],
        "baseline_at": scale(official.score) if official and official.score is not None else None,
        "official": official,
    }


def _cell(column: Column, entry: Entry) -> str:
    return "" if column.track in entry.missing else score_text(column.value(entry))


def _timeline(board: VisibleBoard) -> dict[str, Any] | None:
    records = [(record.at.timestamp(), record.score) for record in board.ranking.timeline]
    if len(records) < 2:
        return None
    steps = [
        point
        for (at, score), (until, _) in zip(records, [*records[1:], records[-1]], strict=True)
        for point in ((at, score), (until, score))
    ]

    def day(at: float) -> str:
        return datetime.fromtimestamp(at, UTC).strftime("%d %b %H:%M")

    return line_chart(
        [(steps, True)], day, board.official.score if board.official else None, records
    )


@require_safe
@cached
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    context = _shared_context(request, challenge, list(challenge.phases.all()))
    subjects = [*context["combinations"], *context["tracks"]]
    boards = [board_for(context["phase"], subject, context["organizer"]) for subject in subjects]
    context["boards"] = shown = [board for board in boards if board]
    by_owner: dict[Owner, list[Entry | None]] = {}
    for column, board in enumerate(shown):
        for entry in board.entries:
            by_owner.setdefault(entry.owner, [None] * len(shown))[column] = entry
    rows: list[dict[str, Any]] = [
        {"entry": _row_head(cells), "cells": zip(shown, cells, strict=True)}
        for cells in sorted(by_owner.values(), key=_breadth_then_rank)
    ]
    teams = [row for row in rows if row["entry"].team]
    context["page"] = page = page_of(request, teams)
    pinned = [
        row
        for row in teams
        if row["entry"].team == context["own_team"] and row not in page.object_list
    ]
    context["rows"] = [*pinned, *page, *(row for row in rows if row["entry"].system)]
    context |= _status(shown[0]) if shown else {}
    return _live(request, "leaderboards/overview.html", "leaderboards/overview_table.html", context)


def _row_head(cells: list[Entry | None]) -> Entry:
    """A baseline has a run on each track, so its row leads to none, and takes the plainest name."""
    entries = [cell for cell in cells if cell]
    if entries[0].team:
        return entries[0]
    return structs.replace(min(entries, key=lambda entry: len(entry.name)), run=None)


def _breadth_then_rank(cells: list[Entry | None]) -> tuple[int, float]:
    ranks = [cell.rank for cell in cells if cell and cell.rank and not cell.tracks]
    return -len(ranks), fmean(ranks) if ranks else 0
