from datetime import timedelta

from django.db import models

from ..celery import SIDE
from ..challenges.models import LabelVersion
from ..runtime.models import Job


class Glance(Job):
    """The job that describes the participants' copy of one version of the labels."""

    queue = SIDE
    task = "affectboard.make_glance"
    lease = timedelta(minutes=1)  # its process has the lowest claim to a busy machine

    labels = models.OneToOneField(LabelVersion, models.CASCADE, related_name="glance")
    stage = models.CharField(max_length=300, blank=True)  # in words; empty unless at work
    error = models.TextField(blank=True)


class TrackGlance(models.Model):
    """What is known of one track. Each column is the JSON of a class in `facts`."""

    glance = models.ForeignKey(Glance, models.CASCADE, related_name="tracks")
    slug = models.SlugField()
    facts = models.TextField()
    items = models.TextField()  # one for each point of the map; a page reads one at a time

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["glance", "slug"], name="one_glance_per_track")
        ]
