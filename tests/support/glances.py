"""Make each data at a glance that is due, here and now."""

from affectboard.celery import SIDE, app
from affectboard.glance.reading import described
from affectboard.runtime.sweeps import sweep

from .corpora import small_bursts


def make_glances():
    app.loader.import_default_modules()
    while chores := sweep([SIDE]):
        for chore in chores:
            chore.do()


def glance_of(world, track="two"):
    make_glances()
    return described(world.challenge, world.challenge.labels_id, track)


def bursts_with(folder, tracks=("two", "type"), seconds=None, **changes):
    """Only these tracks, since a t-SNE map takes a moment."""

    def keep(definition):
        definition["tracks"] = [one for one in definition["tracks"] if one["slug"] in tracks]
        definition.pop("boards", None)

    return small_bursts(folder, seconds, edit=keep, **changes)
