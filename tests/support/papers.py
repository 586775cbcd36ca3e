"""Papers to hand in."""

import io

from affectboard.papers import call, handing_in

from .world import hours


def pdf(text="A paper"):
    """It begins and ends as a PDF does."""
    return f"%PDF-1.4\n% {text}\n%%EOF\n".encode()


def ask(world, **changes):
    call.edit_call(world.organizer, world.challenge, **changes)


def hand_in(world, user, title="A title", answers=None, at=None):
    file = io.BytesIO(pdf(title))
    return handing_in.hand_in(user, world.challenge, at or hours(0), file, title, answers)
