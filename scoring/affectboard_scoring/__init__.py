"""`affectboard_scoring` checks, scores and compares prediction files exactly as a site does.

It needs only a challenge folder, such as the copy that participants download. This example uses
the one that `affectboard download demo-bursts` fetches from the demo.

```python
from affectboard_scoring import Refusal, load_challenge

track = load_challenge("demo-bursts").track("high")
try:
    result = track.score("run.csv", split="validation")
    print(result.score, result.interval, result.targets)
except Refusal as refusal:
    print(refusal)
```
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .challenge.folder import Challenge as Challenge
    from .challenge.folder import load_challenge as load_challenge
    from .challenge.track import Track as Track
    from .contract.problems import ChallengeError as ChallengeError
    from .contract.problems import Problem as Problem
    from .contract.problems import Refusal as Refusal
    from .contract.report import Report as Report
    from .scorer.comparison import Comparison as Comparison
    from .scorer.comparison import paired_test as paired_test
    from .scorer.comparison import rank_intervals as rank_intervals
    from .scorer.predictions import Predictions as Predictions
    from .scorer.result import Result as Result

# Each name is imported on first use, so that a program that needs only the contract starts quickly.
_MODULES = {
    "Challenge": "challenge.folder",
    "ChallengeError": "contract.problems",
    "Comparison": "scorer.comparison",
    "Predictions": "scorer.predictions",
    "Problem": "contract.problems",
    "Refusal": "contract.problems",
    "Report": "contract.report",
    "Result": "scorer.result",
    "Track": "challenge.track",
    "load_challenge": "challenge.folder",
    "paired_test": "scorer.comparison",
    "rank_intervals": "scorer.comparison",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
