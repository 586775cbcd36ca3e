from django.db import models

from ..challenges.models import Phase, Track


class Board(models.Model):
    """The stored rankings of one track, or of one combination of tracks, in one phase.

    It is out of date while `built` is below `wanted`.
    """

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="boards")
    track = models.ForeignKey(Track, models.CASCADE, null=True, related_name="boards")
    # In place of a track. It is a copy, so that published results outlast a change of the folder.
    combination = models.JSONField(null=True)
    wanted = models.PositiveBigIntegerField(default=1)
    built = models.PositiveBigIntegerField(default=0)
    # JSON, by the names in `visibility`; read it through `reading`.
    rankings = models.TextField(default="{}")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["phase", "track"], name="one_board_per_track_and_phase")
        ]
