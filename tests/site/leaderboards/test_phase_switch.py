"""The links between the boards of a track's phases."""

import html
import re

from tests.support.world import browser, work


def test_a_sorted_board_leads_to_a_phase_that_shows_one_number(world):
    captain = world.captain()
    for phase in ("validation", "test"):
        world.submit(captain, phase=phase)
    work()
    path = f"{world.page}/tracks/two/leaderboard/"
    page = browser().get(path, {"phase": "validation", "sort": "target:Valence"})
    (link,) = re.findall(r'href="(\?phase=test[^"]*)"', page.text)
    assert browser().get(path + html.unescape(link)).status_code == 200
