"""Write tests/homes/VERSION.zip: a small home of synthetic data, with what its site answered.

Run `python -m tests.support.release_home` once for each release, with a container engine. A
released home is never written again. Beside the site's own files, the zip holds `expected.json`,
the `folders` that the challenges were loaded from, and the files to send `again`.
"""

import hashlib
import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from affectboard.demo.bursts import write_bursts
from affectboard.demo.talk import write_talk
from affectboard.demo.website import add_website
from affectboard_scoring import load_challenge

from .code_zips import code_bursts, zip_of
from .corpora import edit_table, predictions, redefine
from .field import MAKERS, Field
from .own_scorers import open_vocabulary
from .running import Site, bearer
from .sandbox import COMMAND, IMAGE, have_image
from .services import wait_for

HOMES = Path(__file__).parents[1] / "homes"
ORGANIZER = "chair@example.org"
UNFINISHED = """
from django.db.models import F
from affectboard.leaderboards.models import Board
from affectboard.submissions.models import Evaluation
stale = Board.objects.filter(built__lt=F("wanted"))
print(Evaluation.objects.exclude(due_at=None).count() + stale.count())
"""
PUBLISH_AND_ASK = """
from affectboard.challenges.models import Phase
from affectboard.publishing.results import publish_results
from affectboard.questions.asking import ask, reply
phase = Phase.objects.get(slug="test", challenge__slug="demo-talk")
chair = phase.challenge.organizers.get()
publish_results(chair, phase)
question = ask(chair, phase.challenge, "Is outside data allowed?", "Such as a lexicon.", False)
reply(chair, phase.challenge, question.pk, "Yes, if your paper names it.")
"""
PAGES = {
    "/c/demo-talk/": "Demo data chair",
    "/c/demo-talk/pages/scoring/": "<math",
    "/c/demo-talk/questions/1/": "Yes, if your paper names it.",
}
# For each system: its challenge, its track, and validation media within the folder.
TRAINED = {
    "botw-svr": ("demo-talk", "affect", "transcriptions/Devel_01.csv"),
    "egemaps": ("demo-bursts", "two", "audio"),
    "tfidf": ("semeval-2025", "a-deu", "track_a/dev/deu.csv"),
}


def answer(site, path, token):
    """A reply without the site's address; for a file, its digest."""
    reply = site.get(path, token).raise_for_status()
    if "Content-Disposition" in reply.headers:
        return hashlib.sha256(reply.content).hexdigest()
    return json.loads(reply.text.replace(site.url, ""))


def send(site, token, slug, track, data):
    """A prediction file, or a zip of code if the challenge is the one for that. Returns its end."""
    if slug == "code":
        post = {"url": "/challenges/code/code", "files": {"file": ("code.zip", data)}}
        code = site.http.post(**post, headers=bearer(token)).json()["id"]
        run = {"url": f"/challenges/code/tracks/{track}/runs", "json": {"code": code}}
        sent = site.http.post(**run, headers=bearer(token))
    else:
        sent = site.submit(token, slug, track, data)
    assert sent.status_code == 201, sent.text
    ended = site.outcome(token, sent.json()["id"])
    assert ended["status"] == "scored", ended
    return ended


def released_bursts(folder, seconds=None):
    write_bursts(folder, (16, 8, 16), (4, 2, 4), seconds=seconds)
    return redefine(
        folder, lambda d: (d["tracks"].pop(2), d["phases"][1].update(private_share=0.5))
    )


def challenges(scratch):
    """Each challenge's folder, and a test file for each of its tracks."""
    bursts = released_bursts(scratch / "demo-bursts", seconds=0.1)
    redefine(bursts, papers={"deadline": "2099-01-01 00:00:00 AoE", "team_fields": ["Authors"]})
    talk = write_talk(scratch / "demo-talk", (2, 1, 2), 10)
    add_website(talk, "Synthetic talk.", ("#0b3b4f", "#2a9d8f"))
    for folder in (bursts, talk):
        yield folder, {track.slug: predictions(track) for track in load_challenge(folder).tracks}
    for name in MAKERS:
        (scratch / name).mkdir()
        field = Field(name, scratch / name)
        folder = shutil.copytree(field.definition, field.corpus, dirs_exist_ok=True)
        tested = [run for run in field.runs if run.split == "test"]
        yield folder, {run.track: run.file.read_bytes() for run in tested}
    words = open_vocabulary(scratch / "words")
    redefine(words, lambda d: d["tracks"][0]["scorer"].update(interval_seconds=0))
    tested = pd.read_csv(words / "labels.csv").query("split == 'test'")
    yield words, {"words": tested[["name"]].assign(openset="happy").to_csv(index=False).encode()}
    yield redefine(code_bursts(scratch / "code"), slug="code"), {"two": zip_of()}


def enter(site, slug, files, token):
    """One team sends the files. Returns the paths at which it then sees what is stored."""
    root = f"/challenges/{slug}"
    paths = [root, *(f"{root}/{end}" for end in ("team", "licence", "boards", "baselines"))]
    for track, data in files.items():
        ended = send(site, token, slug, track, data)
        paths += [f"/submissions/{ended['id']}", f"{root}/tracks/{track}/leaderboard"]
        if slug != "code":
            paths.append(f"/submissions/{ended['id']}/file")
    downloads = site.get(f"{root}/files", token).json()["files"]
    return paths + [f"{root}/files/{file['name']}" for file in downloads]


def hand_in_paper(site, token):
    paper = site.http.post(
        "/challenges/demo-bursts/paper",
        files={"file": ("paper.pdf", b"%PDF-1.4\n%%EOF\n")},
        data={"title": "A synthetic paper", "answers": '{"Authors": "The team"}'},
        headers=bearer(token),
    ).json()["paper"]
    return ["/challenges/demo-bursts/paper", f"/papers/{paper['id']}/file"]


def write_home(site, scratch):
    kept, beside = scratch / "kept", scratch / "beside"
    (beside / "again").mkdir(parents=True)
    asked, again, folders = [], [], {}
    for folder, files in challenges(scratch):
        slug = load_challenge(folder).definition.slug
        folders[slug] = shutil.copytree(folder, beside / "folders" / slug)
        site.admin("load_challenge", folder, "--organizer", ORGANIZER)
        first, second = site.enrol(slug, 2)
        paths = enter(site, slug, files, first)
        if slug == "demo-bursts":
            paths += hand_in_paper(site, first)
        asked += [(path, first) for path in paths]
        for track, data in files.items():
            (beside / "again" / f"{slug}.{track}").write_bytes(data)
            if slug != "demo-talk":  # whose results get published
                again.append({"token": second, "slug": slug, "track": track, "data": data})
    for system, (slug, track, _) in TRAINED.items():
        site.admin("run_baselines", slug, "--system", system, "--track", track, "--short")
    site.python(PUBLISH_AND_ASK)
    labels = folders["demo-bursts"] / "labels/high_info.csv"
    edit_table(labels, lambda table: table.assign(Awe=1 - table.Awe))
    site.admin("load_challenge", folders["demo-bursts"])  # leaves a version of the labels waiting
    wait_for(lambda: site.python(UNFINISHED) == "0")
    answers = [(path, token, answer(site, path, token)) for path, token in asked]
    site.admin("backup", kept)
    for sending in again:
        sending["scores"] = send(site, **sending)["scores"]
        del sending["data"]
    expected = {"answers": answers, "again": again, "pages": PAGES, "trained": TRAINED}
    (beside / "expected.json").write_text(json.dumps(expected))
    return shutil.copytree(beside, kept, dirs_exist_ok=True)


if __name__ == "__main__":
    assert have_image(), "There is no container engine with the tests' image."
    with (
        tempfile.TemporaryDirectory() as temporary,
        Site(Path(temporary, "home"), AFFECTBOARD_ENGINE=COMMAND, AFFECTBOARD_IMAGES=IMAGE) as site,
    ):
        home = write_home(site.serve(), Path(temporary))
        shutil.make_archive(str(HOMES / version("affectboard")), "zip", home)
