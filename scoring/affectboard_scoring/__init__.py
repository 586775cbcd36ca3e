"""Score prediction files against a challenge folder: `load_challenge(dir).track("high").score(file)`."""

from .challenge.folder import Challenge, load_challenge
from .scorer.comparison import Comparison, paired_test, rank_intervals
from .scorer.predictions import Predictions
from .contract.problems import ChallengeError, Problem, Refusal
from .scorer.result import Result
from .challenge.track import Track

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
