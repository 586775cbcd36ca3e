"""Write tests/homes/VERSION.zip: a small home of synthetic data, with what its site answered.

Run `python -m tests.support.release_home` once for each release. A released home is never
written again.
"""

import hashlib
import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from affectboard.demo.bursts import write_bursts
from affectboard.demo.talk import write_talk
from affectboard_scoring import load_challenge

from .corpora import edit_table, predictions, redefine
from .running import Site
from .services import wait_for

HOMES = Path(__file__).parents[1] / "homes"
UNSCORED = """
from affectboard.submissions.models import Evaluation
print(Evaluation.objects.exclude(due_at=None).count())
"""
PUBLISH = """
from affectboard.challenges.models import Phase
from affectboard.publishing.results import publish_results
phase = Phase.objects.get(slug="test", challenge__slug="demo-talk")
publish_results(phase.challenge.organizers.get(), phase)
"""


def answer(site, path, token):
    """A reply without the site's address; for a file, its digest."""
    reply = site.get(path, token).raise_for_status()
    if "Content-Disposition" in reply.headers:
        return hashlib.sha256(reply.content).hexdigest()
    return json.loads(reply.text.replace(site.url, ""))


def released_bursts(folder):
    write_bursts(folder, (16, 8, 16), (4, 2, 4), seconds=None)
    return redefine(
        folder, lambda d: (d["tracks"].pop(2), d["phases"][1].update(private_share=0.5))
    )


def write_home(scratch):
    bursts = released_bursts(scratch / "bursts")
    tracks = {"demo-bursts": ["two", "type"], "demo-talk": ["affect"]}
    asked = []
    with Site(scratch / "home") as site:
        site.serve()
        for folder, (slug, slugs) in zip(
            (bursts, write_talk(scratch / "talk", (2, 1, 2), 10)), tracks.items(), strict=True
        ):
            site.admin("load_challenge", folder, "--organizer", "chair@example.org")
            if slug == "demo-talk":
                site.admin("run_baselines", slug, "--system", "botw-svr", "--short")
            for seed, token in enumerate(site.enrol(slug, 2)):
                for track in slugs:
                    sent = site.submit(
                        token, slug, track, predictions(load_challenge(folder).track(track), seed)
                    ).json()
                    site.outcome(token, sent["id"])
                    paths = [f"/submissions/{sent['id']}{end}" for end in ("", "/file")]
                    paths += [
                        f"/challenges/{slug}{end}"
                        for end in (
                            f"/tracks/{track}/leaderboard?phase=test",
                            "/team",
                            "/licence",
                            "/files",
                        )
                    ]
                    asked += [
                        (path, token)
                        for path in (*paths, f"/challenges/{slug}/files/{slug}-labels.zip")
                    ]
        site.python(PUBLISH)
        track = load_challenge(bursts).track("two")
        data = predictions(track, 99)
        edit_table(bursts / "labels/high_info.csv", lambda table: table.assign(Awe=1 - table.Awe))
        site.admin("load_challenge", bursts)  # leaves a version of the labels waiting
        wait_for(lambda: site.python(UNSCORED) == "0")
        expected = {
            "answers": [(path, token, answer(site, path, token)) for path, token in asked],
            "unsent": {"token": asked[0][1], "file": data.decode(), "score": None},
        }
        site.admin("backup", scratch / "kept")
        expected["unsent"]["score"] = site.outcome(
            asked[0][1], site.submit(asked[0][1], "demo-bursts", "two", data).json()["id"]
        )["scores"]
    (scratch / "kept/expected.json").write_text(json.dumps(expected))
    shutil.make_archive(str(HOMES / version("affectboard")), "zip", scratch / "kept")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_home(Path(folder))
