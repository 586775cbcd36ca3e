"""A challenge's record of who did what."""

import pytest

from affectboard.challenges.models import LogEntry


def test_the_log_is_append_only(world):
    entry = LogEntry.objects.first()
    for change in (
        entry.delete,
        LogEntry.objects.all().delete,
        lambda: world.challenge.log.update(action="x"),
    ):
        with pytest.raises(TypeError):
            change()
