"""The package outside its checkout, and without the extra `baselines`."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.running import Site
from tests.support.services import wait_for

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.thorough
def test_the_demo_and_the_client_work_from_a_wheel_whose_files_a_git_url_gives_too(tmp_path):
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "wheel", "--no-deps", "-w", tmp_path, CHECKOUT)

    def install(origin):
        run(programs / "pip", "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", origin)
        files = run(programs / "pip", "show", "--files", "affectboard").split()
        return {
            name for name in files if name.startswith("affectboard") and "dist-info" not in name
        }

    from_git = install(f"git+{CHECKOUT.as_uri()}")
    run(programs / "pip", "uninstall", "-y", "affectboard")
    assert install(*tmp_path.glob("*.whl")) == from_git
    with Site(
        tmp_path / "home",
        [programs / "affectboard-admin"],
        AFFECTBOARD_CONFIG=str(tmp_path / "login"),
    ) as site:
        site.serve("demo")
        wait_for(lambda: "Affectboard is at" in site.log)
        page = httpx.get(f"{site.url}/c/demo-bursts/tracks/high/leaderboard/").text
        assert "Synthetic Sighs" in page
        assert {
            httpx.get(site.url + path).status_code
            for path in re.findall(r'"(/static/[^"]+)"', page)
        } == {200}

        password = re.search(r"participant@example.org +(\S+)", site.log)[1]
        client = {"env": site.environment, "cwd": tmp_path}
        run(
            programs / "affectboard",
            "login",
            site.url,
            input=f"participant@example.org\n{password}\n",
            **client,
        )
        sample = re.search(r"\S+try-high.csv", site.log)[0]
        assert "Attempts left: 4" in run(
            programs / "affectboard", "submit", "demo-bursts", "high", sample, **client
        )
        assert "Valid" in run(
            programs / "affectboard",
            "check",
            "a-vb-2022",
            "high",
            sample,
            "--data",
            site.home / "demo/demo-bursts",
            **client,
        )
        assert "[baselines]" in site.admin("run_baselines", ok=False)
        glance = f"{site.url}/c/demo-bursts/glance/"  # its counts are stored with its map
        wait_for(lambda: "Counts by split" in httpx.get(glance).text, 120)

        site.stop()
        site.log_path.unlink()
        site.serve("demo")
        wait_for(lambda: password in site.log)
        assert "Demo team" in [entry["name"] for entry in site.entries("demo-bursts", "high")]
