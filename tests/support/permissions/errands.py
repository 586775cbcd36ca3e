from affectboard.runtime import storage

from .roles import ORGANIZER

ROWS = [
    ("errand", "GET", "errand", ORGANIZER),
    ("errand_result", "GET", "errand", ORGANIZER),
]


def things(scene):
    stored = storage.put("waiting/result", b"done")
    errand = scene.world.organizer.errands.create(
        challenge=scene.world.challenge,
        arguments={},
        due_at=None,
        download={"stored": stored, "size": 4, "name": "result.csv", "content_type": "text/csv"},
    )
    return {"errand": errand}
