"""An organizer and a participant, in the browser alone, from an empty site to published results.

The site runs on PostgreSQL, Redis, S3 and an SMTP server.
"""

import zipfile

import pytest
from playwright.sync_api import expect

from affectboard.demo.bursts import write_bursts
from affectboard_scoring import load_challenge
from tests.support.corpora import edit_table, predictions, redefine
from tests.support.forms import frame, saved, zipped
from tests.support.running import Site
from tests.support.services import Bucket, Mailbox, free_port

pytestmark = pytest.mark.slow
PASSWORD, HOME = "a long password", "/c/demo-bursts/"


@pytest.fixture
def site(tmp_path, postgres, redis):
    smtp_port = free_port()
    with Bucket() as bucket, Mailbox(smtp_port) as mailbox:
        services = bucket.environment | {
            "DATABASE_URL": postgres.url,
            "CELERY_BROKER_URL": redis.url,
            "EMAIL_URL": f"smtp://127.0.0.1:{smtp_port}",
            "SECRET_KEY": "k" * 60,
        }
        with Site(tmp_path / "home", OMP_NUM_THREADS="1", **services) as site:
            site.mailbox = mailbox
            yield site.serve()


def packed(folder):
    return zipped(
        {str(path.relative_to(folder.parent)): path.read_bytes() for path in folder.rglob("*.*")}
    )


def create_and_open(chair, site, folder):
    chair.page.goto(site.admin("add_staff", "chair@example.org").split()[-1])
    chair.inspect("set-password")
    chair.fill(password1=PASSWORD, password2=PASSWORD)
    chair.click("Change Password")
    chair.inspect("empty-home")
    chair.click("New challenge")
    chair.attach(zipped({"challenge.toml": "titel = 'x'"}), "c.zip")
    chair.click("Preview")
    chair.sees("Did you mean title?")
    chair.inspect("new-refused")
    chair.attach(packed(folder), "c.zip")
    chair.click("Preview")
    chair.sees("New track: culture")
    chair.inspect("preview")
    chair.click("Create the draft")
    chair.sees("This is a draft")
    for page in (
        "console/",
        "console/people/",
        "console/teams/",
        "console/baselines/",
        "leaderboard/",
        "tracks/two/leaderboard/",
        "baselines/",
    ):
        chair.page.goto(HOME + page)
        chair.inspect(f"empty-{page.strip('/').replace('/', '-')}")

    chair.page.goto(f"{HOME}console/settings/")
    chair.click("Edit Test")
    chair.fill(closes_0="2099-03-01T23:59:59", private_share="0.5")
    chair.page.locator("[name=closes_1]").select_option("AoE")
    chair.click("Save the phase")
    chair.sees("2099-03-02 20:59:59 GMT+9 (2099-03-01 23:59:59 AoE)")
    chair.page.get_by_label("Draft").uncheck()
    chair.click("Save")
    chair.click("Announcements")
    chair.fill(title="We are open", text="Good *luck*.")
    chair.click("Announce")


def sign_up_and_sign(student, site, email):
    student.page.goto(HOME)
    student.sees("We are open")
    student.click("Sign up")
    student.fill(name="A Student", email=email, password1=PASSWORD)
    student.click("Sign Up")
    student.inspect("verification-sent")
    student.page.goto(site.mailbox.link(email, "confirm-email"))
    student.inspect("confirm-address")
    student.click("Confirm")
    student.click("Read and sign")
    student.fill(affiliation="A Lab")
    student.page.get_by_label("I have read").check()
    student.inspect("sign")
    student.click("Sign the licence")
    student.sees("waits for an organizer's approval")


def ask_and_answer(student, chair, site):
    student.click("Questions")
    student.click("Ask a question")
    student.fill(title="Donaudampfschifffahrtsgesellschaft" * 5, text="Is $\\rho_c$ averaged?")
    student.inspect("ask")
    student.click("Ask")
    chair.page.goto(site.mailbox.link("chair@example.org", "/questions/"))
    chair.fill(text="Yes, over the targets.")
    chair.click("Reply")
    chair.inspect("question")
    student.page.goto(site.mailbox.link("student@example.org", "/questions/"))
    student.sees("Yes, over the targets.")
    student.click("Questions")
    student.inspect("questions")
    chair.click("Console")


def upload(student, data):
    student.page.goto(f"{HOME}tracks/two/submit/")
    student.attach(data)
    student.click("Check the file")


def test_a_whole_challenge(tmp_path, site, visitor):
    folder = write_bursts(
        tmp_path / "challenge", clips=(80, 40, 60), speakers=(8, 5, 10), seconds=0.2
    )
    track = load_challenge(redefine(folder, licence_mode="approval")).track("two")
    chair, student, friend, public = (visitor(site) for _ in range(4))
    create_and_open(chair, site, folder)
    chair.click("Training")
    for name in ("End2You", "High", "Culture", "Type"):
        chair.page.get_by_label(name).uncheck()
    chair.page.get_by_label("Short recipes").check()
    chair.click("Start")

    sign_up_and_sign(student, site, "student@example.org")
    sign_up_and_sign(friend, site, "friend@example.org")
    expect(chair.page.locator(".badge.done")).to_have_count(4, timeout=120_000)
    chair.inspect("trained")
    chair.click("Name it official")
    chair.sees("named official")
    chair.click("Fusion (of changed recipes)")
    chair.sees("--system compare --track two --short")
    chair.inspect("fusion")
    chair.click("Console")
    chair.click("Status")
    chair.inspect("console-waiting")
    for _ in range(2):
        chair.click("Approve")
    student.page.reload()
    student.click("Choose a team")
    student.fill(name="The Sighs")
    student.click("Create the team")
    student.fill(email="friend@example.org")
    student.click("Invite")
    friend.click("Team")
    friend.inspect("invited")
    friend.click("Accept")
    friend.click("Data")
    with friend.page.expect_download() as download:
        friend.page.get_by_role("link", name="labels.zip").click()
    assert "demo-bursts/challenge.toml" in zipfile.ZipFile(download.value.path()).namelist()

    friend.click("The data at a glance")
    friend.page.locator("#map").click(timeout=120_000)  # it may still be in the making
    expect(friend.page.locator("#opened audio")).to_have_js_property("ended", True)
    ask_and_answer(student, chair, site)

    public.page.goto(f"{HOME}tracks/two/leaderboard/")
    upload(student, predictions(track)[:300].replace(b"0.", b"o.", 2))
    student.sees("No attempt was spent")
    student.inspect("upload-refused")
    upload(student, saved(frame(predictions(track).decode()).assign(Arousal=0.5)))
    student.sees("one constant value: Arousal")
    student.inspect("upload-warned")
    upload(student, predictions(track, noise=0))
    (worker,) = site.processes("celeryd: scoring")
    worker.suspend()  # so that the page is there before the score
    try:
        student.page.keyboard.press("Enter")
        student.sees("is being scored")
    finally:
        worker.resume()
    student.sees("1.0000")
    student.sees("4 of 5 attempts left")
    public.sees("The Sighs")

    edit_table(
        folder / "labels/two_info.csv", lambda table: table.assign(Valence=1 - table.Valence)
    )
    chair.click("Folder and labels")
    chair.attach(packed(folder), "c.zip")
    chair.click("Preview the changes")
    chair.click("Apply the changes")
    chair.sees("1.0000 →")
    chair.inspect("labels-waiting")
    chair.click("Switch to this version")
    chair.click("Results")
    chair.click("Publish the results of Test")
    with chair.page.expect_download() as download:
        chair.click("Download")
    assert "demo-bursts-test/two/results.tex" in zipfile.ZipFile(download.value.path()).namelist()
    public.sees("are final")
    student.page.reload()
    student.sees("private part")
    public.page.goto(student.page.locator("a[href*='/verify/']").get_attribute("href"))
    public.sees("Final rank")
    public.inspect("verify")
    assert "Traceback" not in site.log
