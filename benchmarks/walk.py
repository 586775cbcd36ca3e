"""The steps of `bench_everything`, and their costs. It runs inside the site's own Python."""

import logging
import os
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction

from affectboard.leaderboards import reading
from affectboard.loading.labels import discard_labels, waiting_labels
from affectboard.loading.review import rank_moves
from affectboard.publishing.exports import EXPORTS, write_table
from affectboard.publishing.results import publish_results
from affectboard.questions.announcing import announce
from affectboard.runtime.sweeps import sweep, tidy
from affectboard.server.memory import preload
from affectboard.web import caching
from tests.site.test_permissions import Scene
from tests.support.commands import command
from tests.support.permissions import TABLE
from tests.support.running import ADMIN
from tests.support.world import work

from .bulk import add_teams
from .harness import duration, report

WORST = 25
PAGE_SECONDS = 0.1  # at the first size
VIEWERS = ("organizer", "member", "anonymous")
# Without a worker a request does these jobs itself. They are timed as the jobs that they are.
JOBS = ("console_paper", "console_export", "api:get_paper_pack", "api:get_export")
# At later sizes, these run only if they are asked for.
TAKE_MINUTES = ("command export_site", "command backup", "command restore")
QUERIES = {
    "leaderboard": ("?q=crowd+1", "?sort=target:Valence", "?page=30"),
    "api:get_leaderboard": ("?q=crowd+1", "?sort=target:Valence"),
    "console_people": ("?q=crowd+1", "?page=30"),
    "console_teams": ("?q=crowd+1", "?page=30"),
    "console_submissions": ("?q=crowd+1", "?status=failed", "?page=150"),
    "console_papers": ("?q=crowd+1",),
    "questions": ("?q=crowd+1",),
}


class Cost(NamedTuple):
    seconds: float
    queries: int
    held: float  # the seconds of its longest transaction, if it runs inside one that is undone


@contextmanager
def costing(costs):
    queries, begun, held = [], [], [0]

    def count(execute, sql, *rest):
        queries.append(None)
        if sql.startswith("SAVEPOINT"):
            begun.append(time.process_time())
        elif sql.startswith("RELEASE SAVEPOINT"):
            held.append(time.process_time() - begun.pop())
        return execute(sql, *rest)

    started = time.process_time()
    with connection.execute_wrapper(count):
        yield
    costs.append(Cost(time.process_time() - started, len(queries), max(held)))


def forget():
    """Empty the caches of a web process."""
    caching._replies.clear()
    reading._parsed.clear()
    rank_moves.cache_clear()


def requests(scene):
    """Each is a name, and a function that gives its costs: cold, and at once again."""
    costs = []

    def timed(send, **request):
        with costing(costs):
            return send(**request)

    for clients in scene.clients.values():
        for client in clients:
            client.request = partial(timed, client.request)

    def twice(*visit):
        costs.clear()
        forget()
        for _ in range(2):
            scene.visit(*visit)
        return list(costs)

    for name, method, stands_for, allowed in TABLE:
        roles = [role for role in VIEWERS if role in allowed] or sorted(allowed)
        for role in [] if name in JOBS else roles[: 3 if method == "GET" else 1]:
            for query in ("", *QUERIES.get(name, ())) if method == "GET" else ("",):
                visit = partial(twice, role, name, method, stands_for, query)
                yield f"{method} {name}{query}, {role}", visit


def other_work(scene, scratch):
    world, member = scene.world, scene.people["member"]
    organizer, challenge, slug = world.organizer, world.challenge, world.slug
    roster = scratch / "roster.csv"
    people = (f"new{number}@example.org,New {number},New {number}\n" for number in range(1000))
    roster.write_text("email,name,team\n" + "".join(people))

    def discard():
        discard_labels(organizer, waiting_labels(challenge))

    def review():
        rank_moves(challenge.label_versions.get(state="in force"))

    def publish():
        publish_results(organizer, world.phase())

    def upload():
        world.submit(member, scene.innocent_file(9))

    def paper_pack():
        scene.visit("organizer", "console_paper", "GET", None)

    def enrol():
        command("enrol", slug, roster)

    def export_site():
        (scratch / "site.zip").unlink(missing_ok=True)
        command("export_site", slug, scratch / "site.zip")

    def doctor():
        with suppress(CommandError):  # it finds that no worker runs
            command("doctor")

    copying = ("--title", "Next", "--organizer", organizer.email)
    copy = partial(command, "copy_challenge", slug, "next", *copying)
    delete = partial(command, "delete_challenge", "next", "--confirm", "next")
    steps = {  # each is timed after those before it in its row
        "an upload": [upload],
        "scoring and ranking an upload": [upload, work],
        "editing a phase's cap": [partial(world.phase, cap=20)],
        "editing which entry counts in a phase": [partial(world.phase, counts="last")],
        # The crowd has no scores by the labels that wait, so those in force stand in for them.
        "reviewing labels": [review],
        "reviewing labels again": [review, review],
        "publishing": [discard, publish],
        "an announcement by mail": [partial(announce, organizer, challenge, "News", "Text", True)],
        "a worker's sweep": [partial(sweep, ["scoring", "mail"])],
        "tidying": [tidy],
        "the paper pack": [paper_pack],
        "command enrol, 1,000 people": [enrol],
        "command enrol, the same again": [enrol, enrol],
        "command enrol --tokens": [partial(command, "enrol", slug, roster, "--tokens")],
        "command load_challenge, again": [partial(command, "load_challenge", world.folder)],
        "command copy_challenge": [copy],
        "command delete_challenge, of that copy": [copy, delete],
        "command add_staff": [partial(command, "add_staff", "staff@example.org")],
        "command doctor": [doctor],
        "command export_site": [discard, publish, export_site],
    }
    steps |= {f"the export {name}": [partial(export, challenge, name)] for name in EXPORTS}
    yield from ((name, partial(undone, row)) for name, row in steps.items())
    yield "command backup", partial(back_up, scratch)
    yield "command restore", partial(restore, scratch)


def export(challenge, name):
    with tempfile.TemporaryFile() as file:
        write_table(challenge, name, file)


def undone(steps):
    costs = []
    with transaction.atomic():
        for step in steps:
            with costing(costs):
                step()
        transaction.set_rollback(True)
    forget()  # they may hold a board that was undone
    return costs[-1:]


def back_up(scratch):
    costs = []
    shutil.rmtree(scratch / "backup", ignore_errors=True)
    with costing(costs):
        command("backup", scratch / "backup")
    return costs


def restore(scratch):
    """Into another site, and so in a process of its own, whose queries are not counted."""
    if not (scratch / "backup").exists():
        back_up(scratch)
    before = os.times()
    with tempfile.TemporaryDirectory(dir=scratch) as home:
        elsewhere = os.environ | {"AFFECTBOARD_HOME": home}
        program = [*ADMIN, "restore", scratch / "backup"]
        subprocess.run(program, env=elsewhere, check=True, capture_output=True)
    after = os.times()
    shutil.rmtree(scratch / "backup")
    in_user = after.children_user - before.children_user
    return [Cost(in_user + after.children_system - before.children_system, 0, 0)]


def in_words(costs):
    cold, *again = costs
    cached = f", then {duration(again[0].seconds)}" if again else ""
    held = f", held {duration(cold.held)}" if cold.held else ""
    return f"{duration(cold.seconds)}{cached}, {cold.queries:,} queries{held}"


def print_worst(title, measured, most=None):
    print(f"  {title}")
    for name in sorted(measured, key=lambda name: -measured[name][-1][0].seconds)[:most]:
        report(f"  {name}", "  |  ".join(map(in_words, measured[name])))


def prepare():
    """For the tests' helpers. Returns a scratch folder."""
    logging.disable(logging.WARNING)
    settings.ALLOWED_HOSTS.append("testserver")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    return Path(tempfile.mkdtemp(dir=settings.HOME.parent))


def run(sizes, words):
    scratch = prepare()
    scene = Scene(scratch, counts="chosen")
    world = scene.world
    pages, others = (
        {name: step for name, step in steps if any(word in name for word in words or [""])}
        for steps in (requests(scene), other_work(scene, scratch))
    )
    for step in pages.values():
        step()  # so that no page pays for the first use of its template
    preload()
    measured = {name: [] for name in pages | others}
    for before, size in zip((0, *sizes), sizes, strict=False):
        place = world.challenge, world.track(), world.phase()
        add_teams(*place, range(before, size), scene.own_file)
        for name, step in (pages | others).items():
            if size == sizes[0] or name not in TAKE_MINUTES or words:
                measured[name].append(step())
    at = " | ".join(f"{size:,} teams" for size in sizes)
    of_pages = {name: measured[name] for name in pages}
    print_worst(f"The slowest of {len(pages)} requests: {at}", of_pages, WORST)
    print_worst(f"Jobs and commands: {at}", {name: measured[name] for name in others})
    print_verdicts(of_pages, sizes[0])
    if "the export submissions" in others:
        tracemalloc.start()
        export(world.challenge, "submissions")
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        report("The peak of Python's memory in exporting the submissions", f"{peak:.0f} MB")


def print_verdicts(measured, first_size):
    cold = {name: [costs[0] for costs in by_size] for name, by_size in measured.items()}
    slow = [name for name in cold if name[:3] == "GET" and cold[name][0].seconds > PAGE_SECONDS]
    what = f"Pages over 100 ms, cold, at {first_size:,} teams"
    report(what, "; ".join(slow) or "none", "none", not slow)
    growing = [name for name in cold if cold[name][-1].queries > cold[name][0].queries]
    report("Requests whose queries grow with the teams", "; ".join(growing) or "none")
