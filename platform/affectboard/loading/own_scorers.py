"""Try a track's own scorer before it is loaded."""

from functools import partial

from affectboard_scoring import Track
from affectboard_scoring.challenge.scorer_trial import Trial, try_scorer

from ..errands.orders import OnProgress
from ..runtime import containers
from ..submissions.own_scorer import limits_of
from ..submissions.scorer_calls import call


def tried(track: Track, archive: bytes, on_progress: OnProgress) -> Trial:
    """Raises `Invalid` if this site may not run it, and `ScorerFailure` with its traceback."""
    scorer = track.spec.scorer
    assert scorer
    longest = limits_of(scorer, 2 * scorer.seconds + scorer.interval_seconds)
    where = "with the scorer's keys memory_gb, seconds and interval_seconds"
    containers.require_allowed(
        f"The scorer of the track {track.slug}", scorer.image, longest, where
    )
    on_progress(f"trying the scorer of {track.slug}", 0, 0)
    return try_scorer(track, partial(call, archive, scorer))
