"""Every page, API route and command at 2,000 and at 20,000 synthetic teams, with five entries each.

The addresses come from the tests' table of roles, which must hold every URL pattern. All runs
inside the site's own process on the embedded database, and whatever a step changes is undone.
Times are processor times. "Held" is the longest transaction, for which uploads would wait. Most
forms are sent without their values, so further steps time the work behind them.

It takes about ten minutes. `python -m benchmarks.bench_everything enrol publishing` takes only the
steps whose names hold one of those words.
"""

import sys

from .load import site_on

SIZES = (2_000, 20_000)

if __name__ == "__main__":
    with site_on(services=False) as site:
        print(site.python(f"from benchmarks.walk import run; run({SIZES}, {sys.argv[1:]})"))
