"""Caddy with the Caddyfile from docker/, on 127.0.0.1."""

import shutil
import subprocess
from pathlib import Path

from .services import listening, wait_for

DOCKER = Path(__file__).parents[2] / "docker"


def start_caddy(site, address):
    """In front of `site`, and stopped with it. Certificates go into the folder around its home."""
    local = {
        "DOMAIN": address,
        "UPSTREAM": f"127.0.0.1:{site.port}",
        "BIND": "127.0.0.1",
        "AUTO_HTTPS": "disable_redirects",
    }
    folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(site.home.parent))
    options = ["--adapter", "caddyfile", "--config", DOCKER / "Caddyfile"]
    command = [shutil.which("caddy"), "run", *options]
    site.started.append(subprocess.Popen(command, env=local | folders, stderr=subprocess.DEVNULL))
    wait_for(lambda: listening(int(address.rpartition(":")[2])))
