"""`run_baselines` on its own, and divided among workers."""

import signal
import subprocess

import httpx
import pytest

from affectboard.demo.bursts import write_bursts
from tests.support.corpora import edit_table
from tests.support.running import Site, bearer
from tests.support.services import wait_for

SLUG = "demo-bursts"
STALE_HEARTBEAT = """
from affectboard.runtime.models import *
nearly_stale = timezone.now() - Heartbeat.FRESH + timedelta(seconds=4)
Heartbeat.objects.create(queue="training", seen_at=nearly_stale)
"""


def test_run_baselines_trains_registers_and_does_not_repeat_itself(tmp_path):
    folder = write_bursts(
        tmp_path / "challenge", clips=(160, 40, 40), speakers=(8, 4, 4), seconds=0.3
    )
    (folder / "audio/wav/00009.wav").write_text("not audio")
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", folder)
        command = ["run_baselines", SLUG, "--system", "egemaps", "--track", "type", "--short"]
        printed = site.admin(*command)
        assert printed.index("00009") < printed.index("trained") < printed.index("UAR")
        # New test labels are nothing that the system sees, so they are no reason to train again.
        edit_table(
            folder / "labels/two_info.csv",
            lambda t: t.assign(Valence=t.Valence.mask(t.Split == "Test", t.Arousal)),
        )
        site.admin("load_challenge", folder)
        site.python(STALE_HEARTBEAT)  # as when `serve` was stopped a moment ago
        assert "already trained" in site.admin(*command)
        assert "no option of egemaps" in site.admin(*command, "--set", "rat=1", ok=False)
        assert "already trained" in site.admin(*command, "--set", "batch=8")
        assert "suits none" in site.admin("run_baselines", "--system", "botw", ok=False)

        (token,) = site.enrol(SLUG, 1)
        (entry,) = site.serve().entries(SLUG, "type")
        assert (entry["system"], entry["rank"], entry["official"], entry["name"]) == (
            "egemaps",
            None,
            True,
            "eGeMAPS (short recipe)",
        )
        assert (entry["score"] > 0.3, f"{entry['score']:.4f}*" in printed) == (True, True)
        (run,) = site.get(f"/challenges/{SLUG}/baselines", token).json()
        sizes = {
            file["name"]: len(httpx.get(file["url"], headers=bearer(token)).content) == file["size"]
            for file in run["files"]
        }
        assert sizes == dict.fromkeys(
            ["egemaps-features.npz", "record.json", "validation.csv", "weights.safetensors"], True
        )


@pytest.mark.slow
@pytest.mark.thorough
def test_two_workers_on_redis_share_the_shards_and_runs_and_outlive_a_death(
    tmp_path, postgres, redis
):
    folder = write_bursts(
        tmp_path / "challenge", clips=(900, 150, 150), speakers=(30, 10, 10), seconds=0.4
    )
    shared = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url, "OMP_NUM_THREADS": "1"}
    sites = [Site(tmp_path / name, **shared) for name in ("main", "one", "two")]
    main, *machines = sites
    with main, machines[0], machines[1]:
        main.admin("load_challenge", folder)
        for machine in machines:  # they share the stored files, and nothing else
            machine.home.mkdir()
            (machine.home / "files").symlink_to(main.home / "files")
            machine.spawn("worker", "training")
        for arguments in (
            ["sweep"],
            ["worker", "scoring"],
            ["web", "--bind", f"127.0.0.1:{main.port}"],
        ):
            main.spawn(*arguments)
        main.wait_until_up("training")
        command = [*main.command, "run_baselines", "--system", "egemaps", "--epochs", "8"]
        following = subprocess.Popen(
            command, env=main.environment, stdout=subprocess.PIPE, text=True
        )
        main.started.append(following)
        wait_for(lambda: all("Extracted" in machine.log for machine in machines), 120)
        machines[0].started[0].send_signal(signal.SIGKILL)
        machines[0].spawn("worker", "training")
        assert following.communicate(timeout=240)[0].count(": trained") == 4
        assert sum(machine.log.count("Trained egemaps") for machine in machines) == 4
        assert all(
            main.entries(SLUG, track)[0]["score"] > 0.3
            for track in ("high", "two", "culture", "type")
        )
