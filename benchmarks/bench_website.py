"""The processor time of the website's pages at 2,000 teams, once the results are out.

The pages are asked for inside the site's own process, on the embedded database.
"""

import io
import statistics
import time

from affectboard.demo.bursts import write_bursts
from affectboard.demo.website import add_website

from .harness import duration, report
from .load import site_on

SLUG = "demo-bursts"
PAGES = ("", "pages/scoring/", "dates.ics", "console/website/", "console/website/1/")
PAPER_PAGES = ("console/papers/", "console/papers/?q=team+1", "console/results/")
QUESTION_PAGES = ("questions/", "questions/?q=team+1", "questions/1/", "console/announcements/")
OTHER_PAGES = ("console/ending/", "console/teams/1/", "console/baselines/")


def hand_in_papers(organizer, challenge):
    """Rows without files, for every second team."""
    from django.utils import timezone

    from affectboard.papers.call import edit_call
    from affectboard.papers.models import Paper

    now = timezone.now()
    edit_call(organizer, challenge, paper_deadline=now, limited_phases=["validation", "test"])
    about = {"title": "A title", "answers": {"Authors": "All"}, "size": 1, "received_at": now}
    teams = list(challenge.teams.all())[::2]
    Paper.objects.bulk_create(Paper(team=team, user=organizer, **about) for team in teams)


def ask_questions(organizer, challenge):
    """One from each team, and a full page of replies to the first."""
    from affectboard.questions.models import Question, Reply

    text = "Is the *mean* taken over targets, as in $x^2$? " * 8
    questions = Question.objects.bulk_create(
        Question(challenge=challenge, author_id=team.captain_id, title=team.name, text=text)
        for team in challenge.teams.all()
    )
    Reply.objects.bulk_create(
        Reply(question=questions[0], author=organizer, text=f"{text} {n}") for n in range(50)
    )


def measure():
    """Runs inside the site's own Python."""
    from django.test import Client

    from affectboard.challenges.models import Challenge
    from affectboard.ending.exporting import export_site
    from affectboard.publishing.results import publish_results

    challenge = Challenge.objects.get()
    organizer = challenge.organizers.get()
    hand_in_papers(organizer, challenge)
    ask_questions(organizer, challenge)
    publish_results(organizer, challenge.phases.get(slug="test"))
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(organizer)
    for path in (
        "/",
        *(f"/c/{SLUG}/{page}" for page in (*PAGES, *PAPER_PAGES, *QUESTION_PAGES, *OTHER_PAGES)),
    ):
        times = []
        for _ in range(10):
            started = time.process_time()
            assert client.get(path).status_code == 200
            times.append(time.process_time() - started)
        usual = statistics.median(times)
        report(path, f"{duration(usual)}, at first {duration(times[0])}", "100 ms", usual < 0.1)
    started = time.process_time()
    pages = export_site(challenge, packed := io.BytesIO())
    taken = time.process_time() - started
    result = f"{duration(taken)} for {pages} pages, {packed.tell() / 1e6:.1f} MB"
    report("The static site", result, "1 minute", taken < 60)


if __name__ == "__main__":
    with site_on(services=False) as site:
        folder = write_bursts(site.home.with_name("challenge"), (80, 40, 60), (8, 5, 10), None)
        add_website(folder, "Synthetic sounds.", ("navy", "purple"))
        site.admin("load_challenge", folder, "--organizer", "chair@example.org")
        site.enrol(SLUG, 2000)
        site.python("from benchmarks.crowd import enter_five_each; enter_five_each('two')")
        print(site.python("from benchmarks.bench_website import measure; measure()"))
