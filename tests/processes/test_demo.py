"""The demo as `make demo` starts it."""

import shlex

import pytest

from tests.support.services import wait_for


@pytest.mark.slow
def test_the_site_serves_while_packages_are_installed_and_the_baselines_follow(site, tmp_path):
    script = 'echo Installing; until test -e "$0"; do sleep 0.2; done'
    installer = shlex.join(["sh", "-c", script, str(done := tmp_path / "installed")])
    site.spawn("demo", "--port", str(site.port), "--install", installer)
    wait_for(lambda: "Installing" in site.log, 180)
    assert site.log.index("Affectboard is at") < site.log.index("Installing")
    assert "Synthetic Sighs" in [entry["name"] for entry in site.entries("demo-bursts", "high")]
    assert site.processes("run_baselines") == []
    done.touch()
    wait_for(
        lambda: any(entry["system"] for entry in site.entries("demo-bursts", "high")), 180, pause=1
    )
    assert "Traceback" not in site.log
