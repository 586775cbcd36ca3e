import hashlib
import io
import random

from django.utils import timezone

from affectboard.participation.teams import require_team
from affectboard.runtime.sizes import PART
from affectboard.transfers.purposes import Purpose
from affectboard.transfers.receiving import finished, receive_whole

from .world import api

WEIGHTS = Purpose("weights", lambda user, challenge, *_: require_team(user, challenge), 100)
LARGE = random.Random(0).randbytes(2 * PART + 1000)


def sent(user, purpose, challenge, content, about=None, name="code.zip"):
    """A finished upload."""
    file = io.BytesIO(content)
    return receive_whole(user, purpose, challenge, about or {}, name, file, timezone.now())


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def part(number, content=LARGE):
    return content[number * PART : (number + 1) * PART]


class Sender:
    """Someone who uploads through the API, a request at a time."""

    def __init__(self, world, user, client=None):
        self.world, self.user, self.client = world, user, client or api(user)

    def begin(self, **changes):
        file = {"purpose": "weights", "name": "model.zip", "size": len(LARGE)} | changes
        return self.client.post(f"{self.world.api}/transfers", file, "application/json")

    def put(self, id, number, content=None, checksum=None):
        content = part(number) if content is None else content
        address = f"/api/v1/transfers/{id}/parts/{number}/{checksum or sha256(content)}"
        return self.client.put(address, content)

    def finished(self, id):
        return finished(self.user, WEIGHTS, self.world.challenge, id)
