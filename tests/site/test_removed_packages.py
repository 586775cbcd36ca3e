"""A challenge outlives the package of its metric or kind."""

import io
import zipfile

import pytest

from affectboard.challenges.stored import scorers
from affectboard.publishing.results import publish_results
from affectboard_scoring.kinds import KINDS
from affectboard_scoring.metrics import METRICS
from tests.support.world import browser, work


@pytest.mark.parametrize(("registry", "name"), [(KINDS, "regression"), (METRICS, "ccc")])
def test_pages_and_the_paper_pack_say_what_needs_the_package(world, monkeypatch, registry, name):
    captain = world.captain()
    submission = world.submit(captain)
    world.submit(captain)  # to compare it with
    work()
    monkeypatch.delitem(registry.built_in, name)
    scorers.cache_clear()
    cause = f"{name} is not installed"

    if registry is KINDS:
        assert cause in browser(captain).get(f"{world.page}/tracks/two/submit/").text
    publish_results(world.organizer, world.phase())
    work()
    results = f"{world.page}/console/results/test"
    organizer = browser(world.organizer)
    for path in (f"/submissions/{submission.pk}/", f"{results}/tracks/two/"):
        page = organizer.get(path)
        assert page.status_code == 200
        assert cause in page.text
    pack = zipfile.ZipFile(io.BytesIO(organizer.get(f"{results}/paper.zip").getvalue()))
    assert f"{world.slug}-test/two/results.tex" in pack.namelist()
    assert cause in pack.read(f"{world.slug}-test/two/fusion-is-missing.txt").decode()
