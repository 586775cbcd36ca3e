import hashlib

from affectboard.console.folder_forms import FOLDER
from affectboard.transfers.receiving import begin

from .roles import ORGANIZER, SIGNED_IN

ROWS = [
    # The purpose in the body says who may begin, and tests/site/transfers tries that.
    ("api:begin_transfer", "POST", None, SIGNED_IN),
    ("api:begin_site_transfer", "POST", None, SIGNED_IN),
    ("api:put_part", "PUT", "part", ORGANIZER),
    ("api:discard_transfer", "DELETE", "transfer", ORGANIZER),
]


def things(scene):
    transfer = begin(scene.world.organizer, FOLDER, scene.world.challenge, {}, "folder.zip", 1)
    part = {"id": transfer.pk, "number": 0, "sha256": hashlib.sha256(b"x").hexdigest()}
    return {"transfer": transfer, "part": part}
