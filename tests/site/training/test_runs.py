"""Which run of a system stands on the boards."""

import io

import pytest
from rich.console import Console

from affectboard.challenges.changes import locked
from affectboard.cli.results_table import results_tables
from affectboard.publishing.results import publish_results
from affectboard.training.runs import described, register, request_run
from affectboard.training.work import perform
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from tests.support.corpora import small_bursts
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import World, browser, hours, work


def trial(world, **options):
    """A weak run with these options, as training would leave it."""
    run = world.baseline("compare", noise=0.9)
    run.submissions.all().delete()
    vars(run).update(described(SYSTEMS["egemaps"], Options(**options)), current=False)
    run.save()
    with locked(world.challenge):
        register(run)
    return run


def official(world):
    return next(entry for entry in world.entries() if entry["official"])


@pytest.mark.parametrize("options", [{"epochs": 1}, {"seeds": 1}, {"short": True}])
def test_only_a_full_recipe_displaces_one(world, options):
    world.baseline(noise=0.1)
    before = official(world)
    trial(world, **options)
    assert official(world) == before
    world.baseline(noise=0.3)
    assert official(world)["score"] < before["score"]


def test_an_organizer_chooses_the_run_that_stands_and_the_board_marks_it(world):
    full = world.baseline(noise=0.1)
    run, console = trial(world, epochs=1), f"{world.page}/console/baselines/"
    assert browser(world.captain()).post(console, {"choose": run.pk}).status_code == 403
    page = browser(world.organizer).post(console, {"choose": run.pk}, follow=True)
    assert "on the boards, by choice" in page.text
    work()
    assert official(world)["name"] == "eGeMAPS (1 epoch)"
    with locked(world.challenge):
        register(full)  # as a later run_baselines does, on finding it already trained
    assert official(world)["name"] == "eGeMAPS (1 epoch)"


def test_a_board_and_its_pages_outlive_a_system_that_is_removed(world, monkeypatch):
    run = world.baseline()
    others = {name: system for name, system in SYSTEMS.built_in.items() if name != "egemaps"}
    monkeypatch.setattr(SYSTEMS, "built_in", others)
    world.submit(world.captain())
    assert official(world)["name"] == "eGeMAPS"
    for page in ("baselines/", f"baselines/{run.pk}/", "console/baselines/"):
        assert "eGeMAPS" in browser(world.organizer).get(f"{world.page}/{page}").text


@pytest.fixture
def with_audio(db, tmp_path):
    return World(small_bursts(tmp_path / "challenge", seconds=0.05))


def console(world):
    return Tab(strict_browser(world.organizer), f"{world.page}/console/baselines/")


def test_an_organizer_names_the_official_baseline_but_never_chance(world):
    world.baseline("egemaps", noise=0.9)
    world.baseline("compare", noise=0.3)
    world.baseline("pretrained-audio", noise=0.1)
    world.baseline("chance", noise=0.01)
    assert official(world)["system"] == "compare"
    for named in ("pretrained-audio", "egemaps"):
        console(world).after("Name it official", system=named)
        assert official(world)["system"] == named
    page = console(world).after("Undo the naming")
    assert "can never be" in page.after("Name it official", system="chance").text
    assert "no finished run" in page.after("Name it official", system="end2you").text
    assert official(world)["system"] == "compare"


def test_the_table_says_where_there_is_no_official_baseline(world):
    def printed():
        console = Console(file=io.StringIO())
        console.print(*results_tables(world.challenge))
        return " ".join(console.file.getvalue().split())

    world.baseline("pretrained-audio")
    assert "No official baseline on two." in printed() and "*" not in printed()
    world.baseline("egemaps")
    assert "* the official baseline" in printed() and "No official" not in printed()


@pytest.mark.parametrize(
    ("workers", "held", "waits"), [(True, False, True), (False, True, True), (False, False, False)]
)
def test_fusion_waits_only_for_runs_that_someone_will_do(world, workers, held, waits):
    world.baseline("egemaps", **{"record.json": b'{"fingerprint": "", "command": ""}'})
    request_run(None, world.track(), "compare", Options(), queue=not held)
    fusion = request_run(None, world.track(), "fusion", Options(), queue=False)
    perform(fusion, share_out=workers)
    fusion.refresh_from_db()
    assert fusion.status == ("queued" if waits else "done"), fusion.error


def test_stop_and_resume_say_what_happened(with_audio):
    world = with_audio
    started = console(world).after("Start", systems="egemaps", tracks="two", epochs=3, device="cpu")
    assert "device cpu, epochs 3" in started.text
    late = console(world)
    stopped = started.after("Stop")
    assert "is stopped" in stopped.text and "had already ended" in late.after("Stop").text
    twice = console(world)
    stopped.after("Resume")
    assert "nothing was done" in twice.after("Resume").text
    run = world.track().runs.get()
    assert (run.status, run.options["epochs"]) == ("queued", 3)
    running = console(world)
    world.track().runs.update(status="done", due_at=None, record={"held_out": 0.4321})
    finished = running.after("Stop").text
    assert "is stopped" not in finished and "“done”" in finished and "0.4321" in finished


def test_the_console_takes_only_a_hub_encoder(with_audio):
    for system, encoder, said in [
        ("pretrained-audio", "/etc", "on the Hugging Face hub, such as"),
        ("pretrained-audio", "../models", "on the Hugging Face hub, such as"),
        ("egemaps", "openai/whisper-small", "takes an encoder"),
        ("pretrained-audio", "openai/whisper-small@main", "are queued"),
    ]:
        page = console(with_audio).after("Start", systems=system, tracks="two", encoder=encoder)
        assert said in page.text
    assert with_audio.track().runs.get().options["encoder"] == "openai/whisper-small@main"


def test_a_baselines_page_says_which_part_it_shows(world):
    world.phase(private_share=0.5)
    page = world.baseline().get_absolute_url()
    assert ", public part" in browser().get(page).text
    world.phase(closes=hours(-1))
    publish_results(world.organizer, world.phase())
    assert ", private part" in browser().get(page).text
