from django.db import models

from ..challenges.models import Challenge


class Website(models.Model):
    """What the front page tells beside the description. Get it with `website_of`."""

    challenge = models.OneToOneField(Challenge, models.CASCADE, related_name="website")
    summary = models.CharField(max_length=300, blank=True)
    logo = models.CharField(max_length=200, blank=True)  # a picture's path, as is the banner
    banner = models.CharField(max_length=200, blank=True)
    organizers = models.JSONField(default=list)  # as in challenge.toml, as are the dates
    contact = models.CharField(max_length=300, blank=True)
    dates = models.JSONField(default=list)
    citation = models.TextField(blank=True)
    # Paths of pages. Those that the order leaves out come last.
    order = models.JSONField(default=list)
    removed_pages = models.JSONField(default=list)  # in the console, so a reload leaves them out
    # The paths by which links name the front page, the licence and the downloads.
    description_path = models.CharField(max_length=200, default="README.md")
    licence_path = models.CharField(max_length=200, default="EULA.md")
    handed_out = models.JSONField(default=list)
    loaded = models.JSONField(default=dict)


def website_of(challenge: Challenge) -> Website:
    """An empty one, not yet saved, if the challenge has none."""
    try:
        return challenge.website
    except Website.DoesNotExist:
        return Website(challenge=challenge)


class Page(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="pages")
    slug = models.SlugField()
    path = models.CharField(max_length=200)  # links name it by this, and its own start from here
    title = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    loaded = models.JSONField(default=dict)  # empty if it was made in the console

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "slug"], name="one_page_per_slug"),
            models.UniqueConstraint(fields=["challenge", "path"], name="one_page_per_path"),
        ]

    def __str__(self) -> str:
        return self.title


class Picture(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="pictures")
    path = models.CharField(max_length=200)  # links name it by this
    ending = models.CharField(max_length=10)  # by its content, whatever its path says
    stored = models.CharField(max_length=300)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    loaded = models.CharField(max_length=64, blank=True)  # the digest of the folder's file

    class Meta:
        ordering = ["path"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "path"], name="one_picture_per_path")
        ]

    @property
    def name(self) -> str:
        """In its address. It changes with the content, so a browser may keep what it has."""
        return f"{self.sha256[:20]}.{self.ending}"
