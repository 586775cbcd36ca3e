"""Score prediction files against a challenge folder: `load_challenge(dir).track("high").score(file)`."""

from .challenge import Challenge, load_challenge
from .comparison import Comparison, paired_test, rank_intervals
from .manifest import Predictions
from .problems import ChallengeError, Problem, Refusal
from .result import Result
from .track import Track

__all__ = [
    "Challenge",
    "ChallengeError",
    "Comparison",
    "Predictions",
    "Problem",
    "Refusal",
    "Result",
    "Track",
    "load_challenge",
    "paired_test",
    "rank_intervals",
]
