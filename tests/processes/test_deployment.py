"""What docker/ describes, run without Docker; several machines; backups; and schemathesis."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx
import pytest

from tests.support.corpora import predictions, redefine
from tests.support.proxy import DOCKER, start_caddy
from tests.support.running import Site, bearer
from tests.support.services import Bucket, Mailbox, free_port, wait_for

pytestmark = pytest.mark.slow
SLUG = "demo-bursts"


@pytest.fixture
def compose(require, tmp_path):
    plugin = (
        shutil.which("docker")
        and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    )
    command = (
        ["docker", "compose"]
        if plugin
        else [require(shutil.which("docker-compose"), "Docker Compose")]
    )

    def config(**settings):
        """What each service gets, with these settings written into .env as the docs say."""
        folder = tmp_path / "docker"
        folder.mkdir(exist_ok=True)
        for file in DOCKER.glob("compose*.yaml"):
            shutil.copy(file, folder)
        lines = [f"{name}='{value}'\n" for name, value in settings.items()]
        (folder / ".env").write_text("".join(lines))
        arguments = [*command, "--profile", "*", "config", "--format", "json"]
        bare = {name: os.environ[name] for name in ("PATH", "HOME")}
        printed = subprocess.check_output(arguments, cwd=folder, env=bare, text=True)
        return json.loads(printed.replace("$$", "$"))["services"]  # it prints each $ twice

    return config


def test_every_documented_setting_gets_from_the_env_file_to_every_process(compose):
    manual = (DOCKER.parent / "docs/deployment.md").read_text()
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE))
    names = [*re.findall(r"`([A-Z_]+)`", first_cells), "AWS_SECRET_ACCESS_KEY"]
    assert {"DATABASE_URL", "SECRET_KEY", "AFFECTBOARD_DEBUG"} < set(names)
    settings = {name: f"${name} ${{b}} $$c #d" for name in names}
    services = compose(DOMAIN="example.org", **settings)
    for service in ("web", "scoring", "mail", "sweeps", "training", "training-gpu"):
        assert services[service]["environment"] == settings | {"DOMAIN": "example.org"}


def test_every_service_is_bounded_and_sharing_with_outside_workers_opens_no_port(compose):
    manual = (DOCKER.parent / "docs/sandbox.md").read_text()
    shared = dict(
        re.findall(r"^(COMPOSE_FILE|SHARED_FOLDER|SITE_UID)='(.*)'", manual, re.MULTILINE)
    )
    services = compose(DOMAIN="example.org", EMAIL_URL="smtp://mail", **shared)
    for name, service in services.items():
        assert int(service["mem_limit"]) and service["logging"]["options"]["max-size"], name
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    stores = {volume["target"]: volume["source"] for volume in services["postgres"]["volumes"]}
    assert stores == {
        "/var/lib/postgresql/data": "database",
        "/var/run/postgresql": "/srv/affectboard/postgres",
    }
    on_gpu = services["training-gpu"]
    assert on_gpu["build"]["args"] == {"SITE_UID": "1500", "TORCH": "cuda"}
    assert on_gpu["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


@pytest.mark.thorough
def test_the_compose_files_commands_serve_a_site_behind_its_tls_proxy(
    tmp_path, source, postgres, redis, compose, require
):
    require(shutil.which("caddy"), "Caddy")
    domain, smtp_port = f"localhost:{free_port()}", free_port()
    services = compose(DOMAIN=domain, EMAIL_URL=f"smtp://127.0.0.1:{smtp_port}")
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    environment = services["web"]["environment"] | {
        "DATABASE_URL": postgres.url,
        "CELERY_BROKER_URL": redis.url,
    }
    with Site(tmp_path / "home", **environment) as site, Mailbox(smtp_port) as mailbox:
        for name in ("scoring", "mail", "sweeps", "web"):  # all at once, on an empty database
            site.spawn(
                *(
                    word.replace("0.0.0.0:8000", f"127.0.0.1:{site.port}")
                    for word in services[name]["command"]
                )
            )
        site.wait_until_up()
        assert "no issues" in site.admin("check", "--deploy", "--fail-level", "WARNING")
        start_caddy(site, domain)
        wait_for(lambda: list(tmp_path.glob("caddy/certificates/*/*/*.crt")))
        trusted = ssl.create_default_context(
            cafile=tmp_path / "caddy/pki/authorities/local/root.crt"
        )
        site.http = httpx.Client(base_url=f"https://{domain}/api/v1", verify=trusted)

        site.admin("load_challenge", source.folder)
        (token,), data = site.enrol(SLUG, 1), predictions(source.track("two"))
        scored = site.outcome(token, site.submit(token, SLUG, "two", data).json()["id"])
        assert scored["score"] == round(source.track("two").score(data, "test").score, 4)
        assert f"https://{domain}/submissions/" in wait_for(lambda: mailbox.messages)[0]
        assert (
            site.get(f"/challenges/{SLUG}/files", token)
            .json()["files"][0]["url"]
            .startswith(f"https://{domain}/")
        )
        page = site.http.get(f"https://{domain}/accounts/login/")
        assert (
            "Secure" in page.headers["Set-Cookie"],
            "max-age" in page.headers["Strict-Transport-Security"],
        ) == (
            True,
            True,
        )
        assert (
            "default-src 'none'" in page.headers["Content-Security-Policy"]
            and "unsafe" not in page.headers["Content-Security-Policy"]
        )

        def sign_ups(client, count, claimed=lambda n: f"192.0.2.{n % 250}"):
            account = {"name": "A", "email": "a@example.org", "password": ""}
            return (
                client.post(
                    "/accounts",
                    json=account,
                    headers={"X-Forwarded-For": claimed(n), "Connection": "close"},
                ).status_code
                for n in range(count)
            )

        # Whatever address it claims, and whichever worker answers.
        assert 429 in sign_ups(site.http, 401)  # twice the limit, in case its window ends
        transport = httpx.HTTPTransport(local_address="127.0.0.2", verify=trusted)
        elsewhere = httpx.Client(base_url=site.http.base_url, transport=transport)
        assert list(sign_ups(elsewhere, 1)) == [422]
        assert token not in site.log


@pytest.mark.thorough
def test_two_machines_share_postgresql_the_broker_and_s3(tmp_path, source, postgres, redis):
    with Bucket() as bucket:
        broker = os.environ.get("TEST_OTHER_BROKER_URL", redis.url)
        shared = bucket.environment | {
            "DATABASE_URL": postgres.url,
            "CELERY_BROKER_URL": broker,
            "SECRET_KEY": "k" * 60,
        }
        with Site(tmp_path / "one", **shared) as one, Site(tmp_path / "two", **shared) as two:
            one.admin("load_challenge", source.folder)
            token, track = one.enrol(SLUG, 1)[0], source.track("high")
            one.spawn("web", "--bind", f"127.0.0.1:{one.port}")
            two.serve()
            one.wait_until_up()
            replies = [
                site.submit(token, SLUG, "high", predictions(track, seed))
                for seed, site in enumerate([one, two] * 3)
            ]
            assert [reply.status_code for reply in replies] == [201] * 5 + [409]
            # Sooner than a sweep.
            scores = [one.outcome(token, reply.json()["id"], 8)["score"] for reply in replies[:5]]
            assert scores == [
                round(track.score(predictions(track, seed), "test").score, 4) for seed in range(5)
            ]
            wait_for(
                lambda: (
                    [
                        [entry["score"] for entry in site.entries(SLUG, "high")]
                        for site in (one, two)
                    ]
                    == [[max(scores)]] * 2
                )
            )
            file = one.get(f"/challenges/{SLUG}/files", token).json()["files"][0]
            whole, rest = (
                httpx.get(file["url"], headers=bearer(token) | more).content
                for more in ({}, {"Range": "bytes=100-"})
            )
            assert (len(whole), rest) == (file["size"], whole[100:])
            assert not [path for site in (one, two) for path in (site.home / "files").iterdir()]


@pytest.mark.thorough
def test_a_backup_of_a_busy_sqlite_site_moves_to_postgresql_and_s3_and_back(
    tmp_path, source, postgres
):
    track, busy = source.track("two"), True
    with Site(tmp_path / "old") as old:
        old.admin(
            "load_challenge",
            redefine(source.folder, lambda d: d["phases"][1].update(cap="unlimited")),
        )
        tokens, seeds = old.enrol(SLUG, 20), {}
        old.serve()

        def keep_submitting():
            while busy:
                seed = len(seeds)
                seeds[
                    old.submit(tokens[seed % 20], SLUG, "two", predictions(track, seed)).json()[
                        "id"
                    ]
                ] = seed
                time.sleep(0.15)  # each submission is fetched and checked again below

        (sender := threading.Thread(target=keep_submitting)).start()
        before = len(wait_for(lambda: len(seeds) > 5 and seeds))
        old.admin("backup", tmp_path / "backup")
        busy = False
        sender.join()

    def check(site):
        site.serve()
        kept = [
            (token, one["id"])
            for token in tokens
            for one in site.get(f"/challenges/{SLUG}/submissions", token).json()["submissions"]
        ]
        assert len(kept) >= before
        for token, pk in kept:
            assert site.get(f"/submissions/{pk}/file", token).content == (
                data := predictions(track, seeds[pk])
            )
            assert site.outcome(token, pk)["score"] == round(track.score(data, "test").score, 4)
        seed = 10_000 + len(seeds)
        seeds[site.submit(tokens[0], SLUG, "two", predictions(track, seed)).json()["id"]] = seed

    with (
        Bucket() as bucket,
        Site(tmp_path / "new", DATABASE_URL=postgres.url, **bucket.environment) as new,
    ):
        new.admin("restore", tmp_path / "backup")
        assert "already has" in new.admin("restore", tmp_path / "backup", ok=False)
        check(new)
        new.admin("backup", tmp_path / "backup")
    with Site(tmp_path / "backup") as itself:
        check(itself)


@pytest.mark.thorough
def test_schemathesis_finds_no_server_error(tmp_path, source, postgres):
    with Site(tmp_path / "home", DATABASE_URL=postgres.url) as site:
        site.admin("load_challenge", source.folder, "--organizer", "p0@example.org")
        (token,) = site.enrol(SLUG, 1)
        site.serve().submit(token, SLUG, "two", predictions(source.track("two")))
        (tmp_path / "schemathesis.toml").write_text(
            f'[parameters]\n"path.slug" = "{SLUG}"\n"path.track" = "two"\n'
        )
        # These would take away the token or the team that the other operations need.
        spared = [
            word
            for name in ("delete_token", "delete_me", "leave_team")
            for word in ("--exclude-operation-id", name)
        ]
        options = [
            "--checks",
            "not_a_server_error",
            "--phases",
            "coverage,fuzzing",
            "--max-examples",
            "25",
            "--seed",
            "1",
        ]
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{site.url}/api/v1/openapi.json",
            *options,
            *spared,
        ]
        run = subprocess.run(
            [*command, "-H", f"Authorization: Bearer {token}"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (run.returncode, "Traceback" in site.log) == (0, False), (
            run.stdout[-4000:] + site.log[-4000:]
        )
