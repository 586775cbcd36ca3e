from django.db import models

from ..challenges.models import Phase, Track


class Board(models.Model):
    """The stored rankings of one track in one phase.

    It is out of date while `built` is below `wanted`.
    """

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="boards")
    track = models.ForeignKey(Track, models.CASCADE, related_name="boards")
    wanted = models.PositiveBigIntegerField(default=1)
    built = models.PositiveBigIntegerField(default=0)
    # JSON, by the names in `visibility`; read it through `reading`.
    rankings = models.TextField(default="{}")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["phase", "track"], name="one_board_per_track_and_phase")
        ]
