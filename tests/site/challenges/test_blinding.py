"""What participants can learn about withheld labels."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from affectboard.challenges.exposure import cost_of_details, exposure, most_revealed
from affectboard.loading import editing
from affectboard.personal_data import export_account
from affectboard.publishing.results import publish_results
from affectboard.runtime import storage
from tests.support.corpora import redefine
from tests.support.world import World, api, browser, load_folder, work

CLASSES, ITEMS = 10, 100
TARGETS = [f"Emotion{number}" for number in range(CLASSES)]


@pytest.fixture
def one_hot(db, tmp_path):
    """Synthetic: each item has one of ten emotions, given as ten scores of 0 or 1."""
    random = np.random.default_rng(0)
    classes = np.concatenate([random.permutation(ITEMS) % CLASSES for _ in range(2)])
    table = pd.DataFrame(np.eye(CLASSES)[classes], columns=TARGETS)
    table.insert(0, "File_ID", [f"{number:03d}" for number in range(2 * ITEMS)])
    table.insert(1, "Split", np.repeat(["Train", "Test"], ITEMS))
    table.to_csv(tmp_path / "labels.csv", index=False)
    (tmp_path / "EULA.md").write_text("Terms.")
    (tmp_path / "challenge.toml").write_text(
        'slug = "one-hot"\ntitle = "One hot"\neula = "EULA.md"'
    )
    track = {
        "slug": "high",
        "kind": "regression",
        "labels": "labels.csv",
        "metrics": ["ccc", "rmse"],
    }
    redefine(tmp_path, licence_mode="online", data={"items": "labels.csv"}, tracks=[track])
    return World(tmp_path), classes[ITEMS:]


def ccc_if(column, weight_on_positives):
    """A column's CCC, given the sum of its values on the items that have its emotion."""
    share = 1 / CLASSES
    covariance = weight_on_positives / ITEMS - column.mean() * share
    return 2 * covariance / (column.var() + share * (1 - share) + (column.mean() - share) ** 2)


def send(world, user, values):
    table = pd.DataFrame(values, columns=TARGETS)
    table.insert(0, "File_ID", [f"{ITEMS + number}" for number in range(ITEMS)])
    submission = world.submit(user, table.to_csv(index=False).encode(), "high")
    work()
    return api(user).get(f"/api/v1/submissions/{submission.pk}").json()["scores"][0]


def probe_by_target(world, user, attempt):
    """Powers of two on twelve items: each target's score then spells out which of them have it."""
    items, weights = np.arange(12) + 12 * attempt, 2.6 / 2.0 ** np.arange(12)
    column = np.zeros(ITEMS)
    column[items] = weights
    score = send(world, user, np.tile(column[:, None], CLASSES))
    subsets = np.array(list(itertools.product([False, True], repeat=12)))
    guesses = {}
    for target, value in score["targets"].items():
        best = np.abs(ccc_if(column, subsets @ weights) - value).argmin()
        guesses |= dict.fromkeys(items[subsets[best]], TARGETS.index(target))
    return guesses


def probe_by_score(world, user, attempt):
    """Two items' classes, as the digits of the one number."""
    items = np.arange(2) + 2 * attempt
    values = np.zeros((ITEMS, CLASSES))
    values[items] = np.outer([0.2, 0.02], np.arange(CLASSES))
    score = send(world, user, values)["score"]

    def predicted(classes):
        on_positives = np.bincount(classes, values[items, classes], CLASSES)
        return np.mean([ccc_if(*pair) for pair in zip(values.T, on_positives, strict=True)])

    candidates = map(list, itertools.product(range(CLASSES), repeat=2))
    best = min(candidates, key=lambda classes: abs(predicted(classes) - score))
    return dict(zip(items, best, strict=True))


def learned(world, labels, probe):
    user = world.captain()
    guesses = {}
    for attempt in range(5):
        guesses |= probe(world, user, attempt)
    return sum(labels[item] == guess for item, guess in guesses.items())


def test_probing_stays_within_the_stated_bound(one_hot):
    world, labels = one_hot
    bound, count = most_revealed(world.challenge, [world.phase()])
    assert exposure(world.challenge) == (
        f"One team's attempts could reveal at most {bound} of the {count} test labels."
    )
    assert learned(world, labels, probe_by_target) == 0
    assert 8 <= learned(world, labels, probe_by_score) <= bound < 50

    assert f"up to 100 of the 100 test labels, against {bound}" in cost_of_details(
        world.challenge, world.phase()
    )
    world.phase(detailed_scores=True)
    assert learned(world, labels, probe_by_target) == 60
    assert "all 100 test labels" in exposure(world.challenge)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"feedback": "none"}, "at most 0 of the 100 test labels."),
        ({"cap": None}, "all 100 test labels."),
        ({"cap": 1}, "at most 10 of the 100"),
        ({"private_share": 0.5}, "none of those in the private part"),
        ({"private_share": 0.5, "cap": None}, "all test labels in the public part, and none"),
    ],
)
def test_the_bound_follows_the_rules(one_hot, changes, words):
    world, _ = one_hot
    world.phase(**changes)
    assert words in exposure(world.challenge)


def test_loading_states_the_bound(db, folder, capsys):
    call_command("load_challenge", redefine(folder, slug="never-stored"), "--dry-run")
    assert "One team's attempts could reveal" in capsys.readouterr().out


def test_the_console_states_the_bound_and_the_cost_of_details(one_hot):
    world, _ = one_hot
    console, organizer = f"{world.page}/console/", browser(world.organizer)
    assert "could reveal at most 47 of the 100 test labels" in organizer.get(console).text
    form = organizer.get(f"{console}phases/{world.phase().pk}/")
    assert "up to 100 of the 100 test labels, against 47 with one number" in form.text


def details(world, submission):
    """The numbers that one number leaves out, as they would be printed."""
    result = world.source.track("two").score(storage.read(submission.stored), "test")
    values = [*result.targets.values(), result.metrics["pcc"], *result.interval]
    return {f"{value:.4f}" for value in values} - {f"{result.score:.4f}"}


def all_that_is_shown(world, user, submission, mail_to):
    phase = submission.phase.slug
    pages = [
        f"/submissions/{submission.pk}/",
        f"/verify/{submission.proof}/",
        f"{world.page}/submissions/",
        f"{world.page}/leaderboard/?phase={phase}",
        f"{world.page}/tracks/two/leaderboard/?phase={phase}",
    ]
    routes = [
        f"/api/v1/submissions/{submission.pk}",
        f"{world.api}/submissions",
        f"{world.api}/tracks/two/leaderboard?phase={phase}",
    ]
    texts = [browser(user).get(path).text for path in pages]
    texts += [api(user).get(path).text for path in routes]
    texts += [mail_to(user.email), export_account(user)]
    return {f"{float(number):.4f}" for number in re.findall(r"-?\d\.\d{3,4}\b", " ".join(texts))}


@pytest.fixture
def two_metrics(db, folder):
    def list_metrics(definition):
        next(t for t in definition["tracks"] if t["slug"] == "two")["metrics"] = ["ccc", "pcc"]

    return World(redefine(folder, list_metrics))


def test_details_appear_on_publishing_and_for_the_counting_entry_only(two_metrics, mail_to):
    world = two_metrics
    user = world.captain()
    best, other = world.submit(user, seed=1, noise=0.2), world.submit(user, seed=2, noise=0.6)
    work()
    for submission in (best, other):
        assert not details(world, submission) & all_that_is_shown(world, user, submission, mail_to)
    assert details(world, other) <= all_that_is_shown(world, world.organizer, other, mail_to)
    entry = world.entries()[0]
    assert (list(entry["metrics"]), entry["targets"]) == (["ccc"], {})
    assert entry["interval"] == [round(end, 2) for end in entry["interval"]]

    publish_results(world.organizer, world.phase())
    assert details(world, best) <= all_that_is_shown(world, user, best, mail_to)
    assert not details(world, other) & all_that_is_shown(world, user, other, mail_to)

    editing.edit_phase(
        world.organizer, world.challenge, None, slug="later", title="Later", post_challenge=True
    )
    late = world.submit(user, seed=3, noise=0.4, phase="later")
    work()
    publish_results(world.organizer, world.phase("later"))
    assert not details(world, late) & all_that_is_shown(world, user, late, mail_to)


@pytest.mark.parametrize("sort", ["pcc", "target:Valence"])
def test_only_organizers_sort_by_details(two_metrics, sort):
    world = two_metrics
    world.submit(world.captain())
    work()
    for client, board in ((api, world.api + "/tracks/two/leaderboard"), (browser, None)):
        board = board or f"{world.page}/tracks/two/leaderboard/"
        assert client(world.organizer).get(board, {"sort": sort}).status_code == 200
        assert client().get(board, {"sort": sort}).status_code == 422


def test_validation_scores_come_in_full(world):
    user = world.captain()
    submission = world.submit(user, phase="validation")
    work()
    score = api(user).get(f"/api/v1/submissions/{submission.pk}").json()["scores"][0]
    assert len(score["targets"]) == 2


def without_mode(definition):
    definition.pop("licence_mode")


def test_signatures_need_approval_by_default(db, folder):
    assert load_folder(redefine(folder, without_mode))[0].licence_mode == "approval"


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_stored_challenge_keeps_its_mode_until_the_folder_names_one(world, overwrite):
    redefine(world.folder, without_mode)
    world.reload(overwrite=overwrite)
    assert world.challenge.licence_mode == "online"
    redefine(world.folder, licence_mode="approval")
    world.reload()
    assert world.challenge.licence_mode == "approval"
