"""How the client follows a submission, by a clock that only the site and its pauses move."""

import math
from types import SimpleNamespace

import pytest

from affectboard_client import running, sending


@pytest.mark.parametrize(
    ("run", "site_waits", "most_requests", "most_late"),
    [
        ({"place": None, "state": "running"}, True, 15, 0),
        (None, True, 10, 0),
        (None, False, 101, 1),
    ],
)
def test_it_asks_seldom_and_hears_of_the_end_at_once(
    monkeypatch, run, site_waits, most_requests, most_late
):
    """A site of release 0.1.0 does not wait."""
    steps, ends_at = [], 100

    def get(_, wait):
        assert 0 < wait <= 30 and len(steps) < 1_000
        requests.append(wait)
        steps.append(min(wait, max(ends_at - sum(steps), 0)) if site_waits else 0)
        return queued | {"status": "queued" if sum(steps) < ends_at else "scored"}

    requests, queued = [], {"id": 1, "status": "queued", "run": run}
    clock = SimpleNamespace(sleep=steps.append, monotonic=lambda: sum(steps))
    for module in (running, sending):
        monkeypatch.setattr(module, "time", clock)
    assert sending._awaited(SimpleNamespace(get=get), queued, math.inf)["status"] == "scored"
    assert len(requests) <= most_requests and sum(steps) - ends_at <= most_late
