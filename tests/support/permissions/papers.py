import io

from affectboard.papers.call import edit_call
from affectboard.papers.handing_in import hand_in
from tests.support.papers import pdf
from tests.support.world import hours

from .roles import MEMBER, ORGANIZER, OWNERS, SIGNED_IN, TEAMS

ROWS = [
    *(("paper", method, None, SIGNED_IN) for method in ("GET", "POST")),
    ("paper_file", "GET", "paper", OWNERS),
    ("submission_answers", "POST", "submission", MEMBER),
    *(("console_papers", method, None, ORGANIZER) for method in ("GET", "POST")),
    ("console_papers_zip", "GET", None, ORGANIZER),
    ("api:get_paper", "GET", None, TEAMS),
    ("api:hand_in_paper", "POST", None, TEAMS),
    ("api:get_paper_file", "GET", "paper", OWNERS),
]


def things(scene):
    world = scene.world
    edit_call(world.organizer, world.challenge, paper_deadline=hours(1))
    paper = hand_in(scene.people["member"], world.challenge, hours(0), io.BytesIO(pdf()), "Title")
    return {"paper": paper}
