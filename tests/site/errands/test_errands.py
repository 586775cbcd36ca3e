"""Long work as jobs. tests/processes has the passing process that does them on a real site."""

import io
import zipfile
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from affectboard.accounts.models import User
from affectboard.celery import ERRANDS, SCORING
from affectboard.challenges.changes import log
from affectboard.challenges.models import Challenge
from affectboard.errands import asking, running
from affectboard.errands.models import Errand
from affectboard.errands.orders import Download, Order, Page
from affectboard.loading.correcting import latest_folder
from affectboard.loading.labels import waiting_labels
from affectboard.publishing.results import publish_results
from affectboard.runtime import storage
from affectboard.runtime.errors import Conflict, TooFast
from affectboard.runtime.models import Heartbeat
from affectboard.runtime.sweeps import sweep, tidy
from affectboard.web import errands, small_work
from tests.support.corpora import edit_table, small_bursts
from tests.support.forms import zipped
from tests.support.world import api, browser, hours, work


@pytest.fixture(autouse=True)
def nothing_is_small(db, monkeypatch):
    Heartbeat.objects.create(queue=SCORING, seen_at=hours(1))
    monkeypatch.setattr(small_work, "FEW_BYTES", 0)
    monkeypatch.setattr(small_work, "FEW_ROWS", 0)


def awaited(client, reply):
    """The page that a person sees once the job, to which this reply leads, has ended."""
    assert "waiting to begin" in client.get(reply.url).text
    work([ERRANDS])
    return client.get(reply.url, follow=True)


def while_waiting(monkeypatch, deed):
    """Not `time.sleep` itself, in which the thread that renews leases waits too."""
    monkeypatch.setattr(errands, "time", SimpleNamespace(sleep=lambda _: deed()))


def packed(folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    return SimpleUploadedFile("folder.zip", zipped(files))


def waiting_files():
    return default_storage.listdir(storage.WAITING)[1] if storage.exists(storage.WAITING) else []


def ask(world, function, **options):
    order = Order(function, title="A job", back="/", challenge=world.challenge, **options)
    return asking.ask(world.organizer, order)


def shouting(work):
    result = Download("loud.txt", "text/plain")
    result.file.write(work.file.read().upper())
    return result


def watched(work):
    work.report("counting sheep", 3, 2000)
    return Page("/", browser(work.user).get(work.user.errands.get().get_absolute_url()).text)


def refusing(work):
    raise Conflict("The slug is taken.")


def breaking(work):
    raise KeyError("a withheld label")


def dismissed_meanwhile(work):
    work.report("unpacking", 0, 0)
    work.challenge.organizers.clear()
    work.report("loading", 0, 0)
    return Page("/", "It is loaded.")


def outliving(work):
    Errand.objects.all().delete()
    return shouting(work)


def test_a_folder_is_checked_loaded_corrected_copied_and_deleted(world, tmp_path):
    User.objects.update(is_staff=True)
    client, folder = browser(world.organizer), small_bursts(tmp_path / "new", slug="new")
    preview = awaited(client, client.post("/new/", {"file": packed(folder)}))
    assert "New challenge" in preview.text and Challenge.objects.count() == 1
    assert "The folder is loaded" in awaited(client, client.post(preview.request["PATH_INFO"])).text

    challenge, table = Challenge.objects.get(slug="new"), folder / "labels/two_info.csv"

    def corrected(content):
        sent = {
            "seen": latest_folder(challenge).pk,
            "table": SimpleUploadedFile(table.name, content),
        }
        return awaited(client, client.post("/c/new/console/data/correct/", sent)).text

    assert "nothing was changed" in corrected(b"File_ID,Other\n[1],2\n")
    assert waiting_labels(challenge) is None
    edit_table(table, lambda rows: rows.assign(Valence=1 - rows.Valence))
    assert "passes every check" in corrected(table.read_bytes()) and waiting_labels(challenge)

    sent = {"slug": "next", "title": "Next", "dates": "move"}
    copied = awaited(client, client.post("/c/new/console/ending/copy/", sent)).text
    assert "This is the copy" in copied and "texts are unchanged" in copied
    assert "is taken" in client.post("/c/new/console/ending/copy/", sent).text

    address, sent = "/c/new/console/ending/delete/", {"typed_slug": "new", "shown": challenge.pk}
    assert "not its slug" in client.post(address, sent | {"typed_slug": "x"}).text
    assert "the slug new is free" in awaited(client, client.post(address, sent)).text
    assert not world.organizer.transfers.exists()


def test_an_export_is_kept_for_its_organizer_for_a_day(world, django_capture_on_commit_callbacks):
    world.submit(world.captain())
    work()
    publish_results(world.organizer, world.phase())
    client, address = browser(world.organizer), f"{world.page}/console/ending/site.zip"
    reply = client.get(address)
    assert client.get(address).url == reply.url  # a second click joins the first
    assert client.get(f"{reply.url}file").status_code == 404
    assert "demo-bursts-site.zip" in awaited(client, reply).text
    assert reply.url in client.get(f"{world.page}/console/").text
    site = zipfile.ZipFile(io.BytesIO(client.get(f"{reply.url}file").getvalue()))
    assert "demo-bursts/index.html" in site.namelist()

    world.challenge.organizers.clear()
    assert client.get(f"{reply.url}file").status_code == 404
    stored = Errand.objects.get().download["stored"]
    tidy()
    assert storage.exists(stored)
    Errand.objects.update(created_at=hours(-25))
    with django_capture_on_commit_callbacks(execute=True):
        tidy()
    assert not storage.exists(stored) and not Errand.objects.exists()


def test_a_program_gets_its_file_in_the_reply_with_a_worker_or_without(world, monkeypatch):
    world.submit(world.captain())
    work()
    client, address = api(world.organizer), f"{world.api}/exports/submissions"
    naps = []
    while_waiting(monkeypatch, lambda: naps.append(work([ERRANDS])))
    by_a_worker = client.get(address).getvalue()
    assert naps and by_a_worker.count(b"\n") == 2
    Errand.objects.update(created_at=hours(-1))
    assert client.get(address).getvalue() == by_a_worker and Errand.objects.count() == 1
    while_waiting(monkeypatch, lambda: Heartbeat.objects.all().delete())
    assert client.get(address).status_code == 503
    assert client.get(address).getvalue() == by_a_worker


def test_the_page_shows_progress_and_a_poll_leaves_the_message_for_the_reader(world):
    errand = ask(world, watched)
    work([ERRANDS])
    assert "3 of 2,000" in Errand.objects.get().page["message"]
    poll = browser(world.organizer).get(errand.get_absolute_url(), headers={"HX-Request": "true"})
    assert poll["HX-Refresh"] == "true" and "messages" not in poll.cookies


def test_an_errand_keeps_its_file_until_a_worker_does_it(world):
    errand, client = ask(world, shouting, file=io.BytesIO(b"quiet")), browser(world.organizer)
    work()
    Heartbeat.objects.all().delete()
    assert "No worker is running" in client.get(errand.get_absolute_url()).text
    work([ERRANDS])
    assert client.get(f"{errand.get_absolute_url()}file").getvalue() == b"QUIET"
    assert not storage.exists(errand.sent)


@pytest.mark.parametrize(
    ("function", "deaths", "told"),
    [
        (shouting, 1, "It is ready"),
        (shouting, 2, "The worker died"),
        (refusing, 0, "The slug is taken.</p>"),
        (refusing, 1, "may have done the work already"),
        (breaking, 0, "Something broke on our side"),
    ],
)
def test_how_an_errand_ends_after_deaths_of_its_worker(world, function, deaths, told):
    errand = ask(world, function, file=io.BytesIO(b"a"))
    for _ in range(deaths):
        assert Errand.claim(errand.pk) and not sweep([ERRANDS])
        Errand.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    work([ERRANDS])
    page = " ".join(browser(world.organizer).get(errand.get_absolute_url()).text.split())
    assert told in page.replace(" </p>", "</p>")
    assert "withheld" not in page and "hx-trigger" not in page


def test_nothing_is_done_or_left_for_whoever_has_lost_the_errand(world):
    before = set(waiting_files())
    errand = ask(world, outliving, file=io.BytesIO(b"a"))
    running.run(errand.pk)
    assert set(waiting_files()) - before == {errand.sent.removeprefix(storage.WAITING)}
    ask(world, breaking)
    world.challenge.organizers.clear()
    work([ERRANDS])
    assert "no longer organize" in Errand.objects.get().refusal["message"]


def test_one_person_has_only_so_many_under_way(world):
    for number in range(asking.MOST_UNFINISHED):
        ask(world, refusing, arguments={"number": number})
    with pytest.raises(TooFast):
        ask(world, refusing)


def test_an_errand_stops_when_its_organizer_is_removed_while_it_runs(world):
    ask(world, dismissed_meanwhile)
    work([ERRANDS])
    assert "no longer organize" in Errand.objects.get().refusal["message"]


def test_former_staff_make_no_challenge_by_an_errand_that_waited(world, tmp_path):
    User.objects.update(is_staff=True)
    client, folder = browser(world.organizer), small_bursts(tmp_path / "new", slug="new")
    preview = awaited(client, client.post("/new/", {"file": packed(folder)}))
    copy = {"slug": "next", "title": "Next", "dates": "move"}
    replies = [
        client.post(preview.request["PATH_INFO"]),
        client.post(f"{world.page}/console/ending/copy/", copy),
    ]
    User.objects.update(is_staff=False)
    work([ERRANDS])
    assert all("Only staff" in client.get(reply.url).text for reply in replies)
    assert Challenge.objects.count() == 1


def test_an_export_that_began_before_a_ruling_is_not_joined_after_it(world):
    captain, client = world.captain(), browser(world.organizer)
    address = reverse("console_export", args=[world.challenge.slug, "rulings"])
    first = client.get(address).url
    log(world.challenge, world.organizer, "made a ruling")
    assert client.get(address).url == first  # it has read nothing yet
    Errand.claim(Errand.objects.get().pk)
    second = client.get(address).url
    Errand.claim(Errand.objects.latest("pk").pk)
    log(world.challenge, captain, "renamed a team")
    assert client.get(address).url == second != first


def test_a_program_cannot_join_the_rest_of_one_export_to_the_start_of_another(world, monkeypatch):
    while_waiting(monkeypatch, lambda: work([ERRANDS]))
    rest = {"Range": "bytes=5-"}
    whole = api(world.organizer).get(f"{world.api}/exports/log", headers=rest)
    assert whole.status_code == 200 and (content := whole.getvalue())
    kept = f"{Errand.objects.get().get_absolute_url()}file"
    part = browser(world.organizer).get(kept, headers=rest)
    assert part.getvalue() == content[5:]
    assert whole["Cache-Control"] == part["Cache-Control"] == "private, no-store"
