"""The data at a glance."""

import msgspec

from affectboard.glance.facts import Item, Member
from affectboard.glance.models import Glance

from .roles import ALL, LICENSED, ORGANIZER

ROWS = [
    ("data_glance", "GET", None, ALL),
    ("data_glance_of", "GET", None, ALL),
    ("data_item", "GET", "item on the map", LICENSED),
    ("data_item_file", "GET", "item on the map", LICENSED),
    ("console_glance_again", "POST", None, ORGANIZER),
]


def things(scene):
    """The scene has no audio, so some bytes of a download stand in. tests/site/glance has more."""
    labels = scene.world.challenge.labels
    clip = Member(archive=labels.files.first().name, name="a.wav", start=1, size=4)
    item = Item(id="a", labels=[], more_labels=0, texts=[], media={"audio": clip})
    glance = Glance.objects.create(labels=labels, due_at=None)
    track = glance.tracks.create(slug="none", items=msgspec.json.encode([item]).decode())
    return {"item on the map": {"pk": track.pk, "number": 0, "media": "audio"}}
