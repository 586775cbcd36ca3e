"""Store and rank the five synthetic entries of 40 teams, at 1,000 classes against 100."""

import json
import tempfile
from pathlib import Path

from tests.support.running import Site

from .harness import duration, report
from .whole_command import write_classes

CROWD = "from benchmarks import crowd; crowd.enter_five_each('type'); crowd.print_costs()"


def measure(scratch, classes):
    write_classes(scratch / f"classes{classes}", classes)
    with Site(scratch / f"home{classes}") as site:
        site.admin("load_challenge", scratch / f"classes{classes}")
        site.enrol("classes", 40)
        return json.loads(site.python(CROWD).splitlines()[-1])


def size(count):
    return f"{count / 1e3:,.0f} kB"


def main(scratch):
    figures = {"ranking, time": duration, "ranking, memory": size, "storing, time": duration}
    *costs, stored = zip(measure(scratch, 100), measure(scratch, 1000), strict=True)
    for (what, text), (few, many) in zip(figures.items(), costs, strict=True):
        measured = f"{text(many)} against {text(few)}: {many / few:.2f}x"
        report(what, measured, "under 2x", many < 2 * few)
    report("a stored score", f"{size(stored[1])} against {size(stored[0])}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
