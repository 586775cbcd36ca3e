"""Send programs to a world whose test phase takes them."""

import io

from django.utils import timezone

from affectboard.celery import CODE, SCORING
from affectboard.programs import sending, zips

from .code_zips import PREDICTS, zip_of
from .transfers import sent
from .world import work


def named(content, name="code.zip"):
    file = io.BytesIO(content)
    file.name = name
    return file


def upload(world, user, program=PREDICTS, content=None):
    transfer = sent(user, zips.CODE_ZIP, world.challenge, content or zip_of(program))
    return zips.receive(user, transfer, timezone.now()).code


def send(world, user, program=PREDICTS, track="two", phase="test", code=None):
    code = code or upload(world, user, program)
    return sending.submit_code(user, code, world.track(track), phase).submission


def run_all():
    work([CODE, SCORING])
