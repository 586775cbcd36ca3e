import pytest

from affectboard.loading.labels import switch_labels, waiting_labels
from affectboard.runtime import containers
from affectboard.runtime.errors import Invalid
from affectboard.training.copies import participants_copy
from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.sandbox import EngineFault, Limits, Program
from tests.support.corpora import redefine


@pytest.mark.parametrize(
    ("engine_named", "asked_for", "limits", "remedy"),
    [
        ("", "", Limits(), "AFFECTBOARD_ENGINE"),
        ("absent", "other", Limits(), "allows affectboard-sandbox.*AFFECTBOARD_IMAGES"),
        ("absent", "", Limits(gpu=True), "AFFECTBOARD_GPUS"),
        ("absent", "", Limits(memory=17 << 30), "17 GB.*AFFECTBOARD_MAX_MEMORY_GB"),
        ("absent", "", Limits(seconds=241 * 60), "241 minutes.*AFFECTBOARD_MAX_MINUTES"),
        ("absent", "", Limits(cores=9), "9 cores.*AFFECTBOARD_MAX_CORES"),
    ],
)
def test_what_the_operator_does_not_allow_is_neither_loaded_nor_run(
    settings, tmp_path, engine_named, asked_for, limits, remedy
):
    settings.ENGINE = engine_named
    with pytest.raises(Invalid, match=f"^The track .*{remedy}"):
        containers.require_allowed("The track", asked_for, limits)
    with pytest.raises(EngineFault, match=remedy):
        containers.run(Program(asked_for, ["true"], limits=limits), tmp_path)


def test_the_check_tries_each_image(sandboxed, settings):
    settings.IMAGES = [*settings.IMAGES, "localhost/absent"]
    (fault,) = containers.check_engine()
    assert "could not start the image localhost/absent" in fault


def with_sandbox(folder, **keys):
    return redefine(folder, lambda definition: definition["tracks"][1].update(sandbox=keys))


def test_new_limits_reach_the_site_and_the_participants_and_correct_no_data(world, mail_to):
    user = world.captain()
    with_sandbox(world.folder, memory_gb=0.5, minutes=2, image="mine:1")
    assert "changed sandbox settings. The new sandbox settings wait" in world.reload()
    switch_labels(world.organizer, labels := waiting_labels(world.challenge))
    for spec in (labels.specs["two"], participants_copy(labels).track("two").spec):
        assert Limits.of(spec.sandbox) == Limits(memory=512 << 20, seconds=120)
        assert spec.sandbox.image == "mine:1"
    assert labels.number == 1
    assert "The sandbox settings have changed" in mail_to(user.email)
    assert world.reload().startswith("Nothing changed.")


def test_wrong_keys_are_named(folder):
    wrong = {"image": "--privileged", "memory_gb": "4 GB", "minutes": float("nan"), "core": 2}
    with pytest.raises(Refusal) as refusal:
        load_challenge(with_sandbox(folder, **wrong))
    for key in wrong:
        assert f"tracks[2].sandbox.{key}" in str(refusal.value)
