"""Follow docs/tutorial.md in a real shell, with the commands that the page itself gives."""

import os
import re
import subprocess
import sys
from pathlib import Path

from .running import Site

CHECKOUT = Path(__file__).parents[2]
_DONE = "The block is done."


class Tutorial(Site):
    """The reader's home folder and port are the test's own. The first step, installing, is done."""

    def __init__(self, folder):
        super().__init__(folder / "unused")
        page = (CHECKOUT / "docs/tutorial.md").read_text().replace("8000", str(self.port))
        self.steps = dict(re.findall(r"^## \d\. ([^\n]+)(.*?)(?=^## )", page, re.M | re.S)[1:])
        self.folder = folder / "first-challenge"
        self.log_path = self.folder / "site.log"
        environment = {k: v for k, v in self.environment.items() if "AFFECTBOARD_" not in k}
        path = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        self.shell = subprocess.Popen(
            ["bash", "-e"],
            cwd=CHECKOUT,
            env=environment | {"HOME": str(folder), "PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.started.append(self.shell)
        self._run("trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT")

    def __enter__(self):
        return self

    def follow(self, title):
        """Run a step's commands, and check that they print what the page shows."""
        printed = ""
        for language, block in re.findall(r"```(\w+)\n(.*?)```", self.steps.pop(title), re.S):
            if language == "sh":
                printed += self._run(block)
            else:
                assert all(line in printed for line in block.splitlines()), printed
        return printed

    def _run(self, commands):
        print(f"{{ {commands}\n}} </dev/null; echo {_DONE}", file=self.shell.stdin, flush=True)
        printed = ""
        for line in self.shell.stdout:
            if _DONE in line:
                return printed
            printed += line
        raise AssertionError(f"{commands}failed:\n{printed}")
