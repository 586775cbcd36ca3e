"""`doctor` and /readyz, against servers that work, that hang and that have stopped."""

import re
import socket
import subprocess

import httpx
import psycopg
import pytest

from tests.support.running import Site
from tests.support.services import Bucket, Mailbox, free_port, wait_for

PASSWORD = "s3cret-word"


def doctor(site, *arguments):
    """The exit code, the worst level of each check, and all that it printed."""
    command = [*site.command, "doctor", *arguments]
    done = subprocess.run(command, env=site.environment, capture_output=True, text=True)
    lines = re.findall(r"^(ok|skipped|warning|PROBLEM) +(\w+)", done.stdout, re.MULTILINE)
    levels = {name: level for level, name in sorted(lines, key=lambda one: one[0] == "PROBLEM")}
    said = done.stdout + done.stderr
    assert PASSWORD not in said and "Traceback" not in said, said
    return done.returncode, levels, said


def failing(levels):
    return {name for name, level in levels.items() if level == "PROBLEM"}


def test_it_ends_and_says_what_to_do_when_every_server_hangs(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        at = f"127.0.0.1:{silent.getsockname()[1]}"
        site = Site(
            tmp_path / "home",
            DATABASE_URL=f"postgres://me:{PASSWORD}@{at}/site",
            CELERY_BROKER_URL=f"redis://:{PASSWORD}@{at}/0",
            EMAIL_URL=f"smtp://me:{PASSWORD}@{at}",
            AFFECTBOARD_URL=f"http://{at}",
        )
        code, levels, said = doctor(site)
        assert (code, failing(levels)) == (1, {"database", "broker", "mail", "address"}), said
        assert (levels["storage"], levels["workers"]) == ("ok", "skipped")
        assert all(name in said for name in ("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL"))
        site.environment["DATABASE_URL"] = f"postgres://me:{PASSWORD}/more@{at}/site"
        assert "%2F" in doctor(site)[2]


@pytest.mark.slow
@pytest.mark.thorough
def test_it_passes_a_sound_site_and_names_each_part_that_breaks(tmp_path, postgres, redis):
    port = free_port()
    with Bucket() as bucket, Mailbox(port) as mailbox:
        environment = bucket.environment | {
            "DATABASE_URL": postgres.url.replace("@", f":{PASSWORD}@"),
            "CELERY_BROKER_URL": redis.url,
            "EMAIL_URL": f"smtp://127.0.0.1:{port}",
            "AFFECTBOARD_BACKUPS": "",
            "AFFECTBOARD_METRICS_TOKEN": PASSWORD,
        }
        with Site(tmp_path / "home", **environment) as site:
            site.admin("add_staff", "chair@example.org")
            site.serve().wait_until_up("mail")
            site.admin("backup", "--scheduled")
            code, levels, said = doctor(site, "--mail-to", "me@example.org")
            assert (code, levels["database"], levels["workers"]) == (0, "ok", "ok"), said
            assert "The last one was made" in said and mailbox.texts_to("me@example.org")
            metrics = httpx.get(
                f"{site.url}/metrics", headers={"Authorization": f"Bearer {PASSWORD}"}
            )
            assert 'affectboard_queue_workers{queue="mail"} 1.0' in metrics.text

            bucket.stop()
            bucket.process = subprocess.Popen(bucket.command(), stderr=subprocess.DEVNULL)
            wait_for(bucket.ready, 60)  # it answers, and has forgotten the bucket
            assert httpx.get(f"{site.url}/readyz").json() == {"ready": False, "problem": "storage"}
            site.environment["AFFECTBOARD_ENGINE"] = str(tmp_path / "no-such-engine")
            with psycopg.connect(postgres.url) as database:
                database.execute("DELETE FROM django_migrations WHERE app = 'backups'")
            code, levels, said = doctor(site)
            assert (code, failing(levels)) == (1, {"database", "storage", "address", "engine"}), (
                said
            )
            assert "NoSuchBucket" in said and "must be made or upgraded" in said
