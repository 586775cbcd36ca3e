"""One command trains the default systems on the six tracks of SemEval-2025, with an empty cache."""

import subprocess
import tempfile
from pathlib import Path
from shutil import copytree

from .harness import SHARED, duration, medians, report
from .whole_command import AFFECTBOARD

EXAMPLE = Path(__file__).parents[1] / "fixtures/examples/semeval-2025"
CORPUS = SHARED / "corpora/semeval-2025"


def main() -> None:
    if not CORPUS.is_dir():
        report("skipped", f"{CORPUS} is absent")
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = copytree(EXAMPLE, Path(scratch) / "challenge")
        command = [AFFECTBOARD, "baseline", "train", folder, "--data", CORPUS, "--device", "cpu"]
        command += ["--cache", "cache", "--out", "runs"]
        (seconds,) = medians(
            lambda: subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, check=True),
            repeats=1,
            warm_up=False,
        )
        runs = len(list(Path(scratch).glob("runs/*/*/record.json")))
        report(f"{runs} default baselines on six tracks", duration(seconds), "2 min", seconds < 120)


if __name__ == "__main__":
    main()
