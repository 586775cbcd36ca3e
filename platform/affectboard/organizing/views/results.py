from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe

from ...accounts.signed_in import SignedInRequest
from ...challenges.access import find_track
from ...challenges.models import Challenge
from ...challenges.pages import challenge_page
from ...core.downloads import attachment
from ...core.errors import Invalid
from ...core.pages import page_of
from ...leaderboards import analysis
from ...submissions.models import Status, Submission
from ..phases import publish_results
from .access import console, done

MOST_FUSED = 30


@require_safe
@console
def results(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    failed = Count(
        "submissions", filter=Q(submissions__status=Status.FAILED, submissions__team__isnull=False)
    )
    phases, tracks = (
        challenge.phases.annotate(failed=failed).order_by("position", "pk"),
        challenge.tracks.all(),
    )
    return challenge_page(
        request,
        challenge,
        "console/results.html",
        phases=phases,
        tracks=tracks,
        most_fused=MOST_FUSED,
    )


@require_POST
@console
def publish(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponse:
    publish_results(request.user, get_object_or_404(challenge.phases, slug=phase))
    return done(
        request,
        "The results are published, and the ranking is final.",
        "console_results",
        challenge,
    )


@require_safe
@console
def paper(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponse:
    return send_paper_pack(challenge, phase, _number(request, "fused") or 10)


def send_paper_pack(challenge: Challenge, phase: str, fused: int) -> HttpResponse:
    from ..paper.pack import paper_pack  # matplotlib is large, and few web processes ever need it

    if not 1 <= fused <= MOST_FUSED:
        raise Invalid(f"Late fusion takes 1 to {MOST_FUSED} entries.")
    content = paper_pack(get_object_or_404(challenge.phases, slug=phase), fused)
    return attachment(content, f"{challenge.slug}-{phase}.zip", "application/zip")


def _number(request: SignedInRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None


@require_safe
@console
def analyse(request: SignedInRequest, challenge: Challenge, phase: str, track: str) -> HttpResponse:
    found, on_track = get_object_or_404(challenge.phases, slug=phase), find_track(challenge, track)
    if (board := analysis.deciding_board(found, on_track)) is None:
        raise Http404
    scored = Submission.objects.filter(
        phase=found, track=on_track, status=Status.SCORED
    ).select_related("team", "run")
    leading = [entry.submission for entry in board.entries[:2]]
    ids = [
        _number(request, name) or default
        for name, default in zip(("first", "second"), leading * 2, strict=False)
    ]
    pair = [get_object_or_404(scored, pk=pk) for pk in ids]
    comparison = analysis.compare(*pair) if pair else None
    options = {entry.submission: entry.name for entry in board.entries}
    names = [submission.owner for submission in pair]
    targets = comparison.first.targets.items() if comparison else []
    return challenge_page(
        request,
        challenge,
        "console/analyse.html",
        board=board,
        options=options
        | {pk: name for pk, name in zip(ids, names, strict=True) if pk not in options},
        ids=ids,
        names=names,
        comparison=comparison,
        targets=[
            (name, value, comparison.second.targets[name]) for name, value in targets if comparison
        ],
        page=page_of(request, analysis.rank_shift(found, on_track)),
    )
