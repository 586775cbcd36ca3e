import io

from affectboard.drafting import starts

from ..folders import ratings_table
from .roles import ORGANIZER

STAFF = {"foreign organizer"}  # who also sent the tables
ROWS = [
    ("start", "POST", None, STAFF),
    ("start_confirm", "GET", "start", STAFF),
    ("start_confirm", "POST", "start", STAFF),
    ("start_sample", "GET", "start", STAFF),
    ("start_definition", "GET", "start", STAFF),
    ("start_discard", "POST", "start", STAFF),
    ("console_correct_file", "POST", None, ORGANIZER),
    ("console_definition", "GET", None, ORGANIZER),
]


def things(scene):
    table = io.BytesIO(ratings_table().to_csv(index=False).encode())
    start = starts.begin(scene.people["foreign organizer"], [("ratings.csv", table)])
    return {"start": {"pk": start.pk, "track": "ratings", "split": "test"}}
